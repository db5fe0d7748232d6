// Which route gives which answer, so that a request's path decides its type.

declare namespace Api {
  type Answer<Routes, Path> = Routes extends [infer Route, infer Body] ? (Path extends Route ? Body : never) : never;
  /** A name holds no slash, but a type cannot say so. */
  type Got<Path> = Path extends `setups/${string}/anatomy/` ? SetupAnatomy : Answer<Gets, Path>;
  type Query = "" | `?${string}`;
  type One<Kind extends string> = `${Kind}/${number}/`;

  /** Long work, which can be cancelled and resumed. */
  type Work =
    | [One<"datasets">, Dataset]
    | [One<"trainings">, Training]
    | [One<"encoders">, Learning]
    | [One<"recordings" | "pathways">, Job]
    | [One<"percepts">, Percept];

  type Gets =
    | Work
    | [`members/${Query}`, Listed<Member>]
    | ["members/me/", Member]
    | [`tokens/${Query}`, Listed<Token>]
    | [`invitations/${Query}`, Listed<Invitation>]
    | [`bin/${Query}`, Listed<Binned>]
    | ["queue/", Queued[]]
    | [`setups/${string}/`, Setup]
    | [`setups/${string}/anatomy/`, SetupAnatomy]
    | [`targets/${Query}`, Listed<Target>]
    | [One<"targets">, TargetWithMap]
    | [`${One<"targets">}reach/`, Reach]
    | [One<"patterns">, Pattern]
    | [`${One<"patterns">}prediction/`, Prediction]
    | [`${One<"patterns">}warming/`, Warming]
    | [One<"experiments">, Experiment]
    | [`${One<"experiments">}comparison/${Query}`, EngineResult[]]
    | [`${One<"experiments">}estimate/${Query}`, Cost]
    | [`${One<"experiments">}film/${Query}`, Film]
    | [`${One<"experiments">}lineage/`, Lineage]
    | [`${One<"experiments">}log/`, Log]
    | [`${One<"experiments">}maps/${Query}`, Maps]
    | [`${One<"experiments">}spikes/${Query}`, Spikes]
    | [One<"batches">, Batch]
    | [`${One<"datasets">}statistics/`, Statistics]
    | [`leaderboards/${string}/`, Leaderboard]
    | [`${One<"encoders">}anatomy/`, Anatomy]
    | [`${One<"encoders">}cells/${number}/${Query}`, Portrait]
    | [`${One<"encoders">}similarity/${Query}`, Similarity];

  type Posts =
    | [`${Work[0]}${"cancel" | "resume"}/`, Job]
    | [`${"datasets" | "recordings"}/${"" | "import/"}` | `${"decoders" | "trainings" | "encoders" | "pathways"}/`, Named]
    | ["percepts/", Percept]
    | ["invitations/" | `${One<"members">}reset/`, IssuedLink]
    | ["tokens/", IssuedToken]
    | ["members/me/password/" | `bin/${string}/restore/` | `${One<"queue">}${"cancel" | "retry"}/`, undefined]
    | ["setups/" | `setups/${string}/${"prepare" | "cancel"}/`, Setup]
    | ["uploads/", Held]
    | [`targets/${"" | "grating/"}`, Target]
    | ["targets/preview/", Preview]
    | [`${One<"targets">}withdraw/`, Reach]
    | ["patterns/", Pattern]
    | ["decode/", Decoded]
    | [`experiments/${"" | "import/" | "play/"}`, Experiment]
    | [`${One<"experiments">}${"cancel" | "resume" | "rerun" | "confirm" | "star" | "unstar"}/`, Experiment]
    | ["batches/", Batch]
    | [`leaderboards/${string}/update/`, Leaderboard];

  type Patches = [One<"members">, Member] | [One<"targets">, Target] | [One<"experiments">, Experiment];
}
