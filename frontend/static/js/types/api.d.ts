// What the API answers, as far as the pages read it. The names are those of its OpenAPI description.

/** A map or a pattern. */
type Rows = number[][];
/** A map that is null in each bin that its target does not cover. */
type GappyRows = (number | null)[][];

declare namespace Api {
  interface Listed<Row> { results: Row[]; next: string | null }
  interface Named { id: number; name: string }
  interface Job {
    status: "queued" | "running" | "done" | "failed" | "cancelled";
    stage: string;
    progress: number;
    remaining_s: number | null;
    error: string;
  }
  /** One way to settle what a request left open. */
  interface Option { label: string; choices: Record<string, string> }

  // The lab

  interface Member { id: number; username: string; administrator: boolean; active: boolean }
  interface Invitation { id: number; created: string }
  interface Token extends Named { created: string }
  interface IssuedToken extends Token { token: string }
  interface IssuedLink { link: string }
  interface Binned extends Named { type: string; setup: string; owner: string | null; private: boolean; deleted: string }
  interface Queued extends Job {
    id: number;
    kind: string;
    lane: string;
    title: string;
    page: string | null;
    owner: string | null;
    position: number | null;
    may_control: boolean;
    private: boolean;
  }

  // Setups

  interface Settings {
    sheet_um: number;
    density_per_mm2: number;
    seed: number;
    led_count: number;
    led_pitch_um: number;
    max_intensity: number;
    emitter: string;
    opsin_populations: string[];
    map_bins: number;
    bin_um: number;
    blank_ms: number;
    trial_ms: number;
    light_on_ms: number;
    light_off_ms: number;
    led_size_um: number | null;
    efficiency: number;
    gap_um: number;
    shift_um: number[];
    opsins: (string | { name: string })[];
    expressing: number;
    expression_spread: number;
  }
  interface Colour { opsin: string; wavelength_nm: number; irradiance_mw_per_mm2: number }
  interface LightFacts { convention: string; colours: Colour[]; max_warming_c: number | null; white_drive: number; mozaik_misfit: string }
  interface Setup extends Named {
    settings: Settings;
    light: LightFacts;
    has_own_light: boolean;
    mozaik_model: string;
    fingerprint: string;
    has_samples: boolean;
    owner: string | null;
    in_bin: boolean;
    warnings: string[];
    damage: string;
    may_control: boolean;
    may_cancel: boolean;
    prepared: boolean;
    fully_prepared: boolean;
    preparation: Job | null;
    decoders: Decoder[];
    default_decoders: Record<string, string | null>;
    datasets: DatasetSummary[];
  }

  interface Grid { count: number; pitch_um: number }
  interface Cells { name: string; count: number; expressing: number; x_um: number[]; y_um: number[]; depth_um: (number | null)[] }
  interface SetupAnatomy { shared_with: string[]; sheet_um: number; orientation_deg: GappyRows; populations: Cells[]; leds: Grid; shift_um: number[]; map: Grid }

  // Targets and patterns

  type Scale = "rates_hz" | "blurred_hz";
  interface Rates { rates_hz: Rows; blurred_hz: Rows }
  interface MeanMap extends Rates { trials: number }
  interface TargetMap extends Rates { region: Rows | null }
  type TargetKind = "trial" | "mean" | "prediction";
  interface Target extends Named { setup: string; owner: string | null; private: boolean; kind: TargetKind; notes: string[] }
  interface TargetWithMap extends Target, TargetMap {}
  interface Sharing { id: number; title: string }
  interface Reach { through: Sharing[]; others: number }
  interface Held { id: string }
  interface TableColumn { index: number; name: string; role: string | null; is_data: boolean }
  interface TableRow { line: number; cells: string[]; is_data: boolean }
  interface Table { columns: TableColumn[]; rows: TableRow[] }
  interface Preview {
    variables: Record<string, string>;
    choices: Record<string, string | number | null>;
    notes: string[];
    problem: string;
    options: Option[];
    table: Table | null;
    map: TargetMap | null;
    pattern: Rows | null;
  }
  interface Limits { max_mean_drive?: number | null; max_warming_c?: number | null; dead_leds?: number[][]; region?: number[][] }
  interface Light { mean_drive: number; peak_drive: number; mean_flux_photons_per_s_cm2: number; mean_irradiance_mw_per_mm2: number; emitted_mw?: number; warming_c?: number }
  interface Warming { emitted_mw: number; heat_mw: number; warming_c: number; warming_map_c: Rows }
  interface Pattern { id: number; light: Light; pattern: Rows }
  interface OutOfReach { share: number; bins: Rows }
  interface Prediction extends Rates { scores: Record<string, number>; out_of_reach: Record<string, OutOfReach> }
  interface Decoded { patterns: Rows; prediction: Prediction }

  // Experiments

  interface Estimate { mean: number; ci95: [number, number] | null }
  type ScoreName = "error_removed" | "mse" | "one_minus_ssim" | "column_rmse_hz" | "column_correlation";
  interface Tuning { offsets_deg: number[]; curve_hz: number[]; selectivity: Estimate; angle_error_deg: Estimate; decoded_deg: number | null }
  /** Those of a single target have no `targets`, `error_removed` or `scale`. */
  interface AnyScores {
    mse: Estimate;
    one_minus_ssim: Estimate;
    column_rmse_hz: Estimate;
    column_correlation: Estimate;
    trials: number;
    light: Light;
    tuning?: Tuning;
    engine: string;
    error_removed?: Estimate | null;
    targets?: number;
    scale?: "bins" | "columns";
  }
  interface Scores extends AnyScores { controls: Record<string, AnyScores> }
  interface Entry extends Named { kind: TargetKind; pattern: number | null }
  interface OwnLight { name: string; flash: boolean; frames: number; colours: number; duration_ms: number; description: string }
  interface Experiment extends Job {
    id: number;
    title: string;
    notes: string;
    tags: string[];
    starred: boolean;
    private: boolean;
    owner: string | null;
    created: string;
    setup: string;
    targets: Entry[];
    light: OwnLight | null;
    decoder: string;
    decoder_id: number | null;
    decoder_name: string | null;
    transfer: boolean;
    limits: Limits;
    confirms: number | null;
    batch: number | null;
    imported: boolean;
    engine: string;
    trials: number;
    seed: number;
    scores: Scores | null;
    convention: string;
    overheats: boolean;
    partial: boolean;
    regional: boolean;
    damaged: boolean;
    page: string;
    arrays: Record<string, string>;
  }
  /** A trial or a control, as the socket sends it. One that is damaged has no maps. */
  interface Outcome extends Rates {
    type: "trial" | "control";
    condition: string;
    trial: number;
    target_scores: AnyScores | null;
    damaged: boolean;
    pattern?: Rows;
  }
  type Message = Outcome | (Experiment & { type: "state" });
  interface Batch { id: number; experiments: Experiment[] }
  interface Maps { target: TargetMap | null; pattern: Rows | null; pattern_id: number | null; mean: MeanMap | null; bin_um: number; led_pitch_um: number }
  interface EngineResult extends Job { id: number; engine: string; scores: Scores | null; mean: MeanMap | null }
  interface Cost { trials: number; seconds: number; memory_bytes: number; free_memory_bytes: number }
  interface Log { text: string }
  interface Ancestor extends Named { in_bin: boolean }
  interface TargetAncestor extends Ancestor { file: string; owner: string | null; lab_sees: boolean }
  interface DecoderAncestor extends Ancestor { training: number | null; datasets: Ancestor[] }
  interface Origin { owner: string; created: string; fingerprint: string }
  interface Relative extends Named { relation: string }
  interface Lineage {
    setup: string;
    fingerprint: string;
    release: string;
    targets: TargetAncestor[];
    decoder: DecoderAncestor | null;
    origin: Origin | null;
    relatives: Relative[];
  }
  interface Raster { time_ms: number[]; row: number[]; rows: number }
  interface Population { name: string; raster: Raster; rate_hz: number[] }
  interface Frame { start_ms: number; stop_ms: number }
  interface Spikes { time_ms: number[]; populations: Population[]; frames: Frame[] }

  /** The whole film's time line, and the maps of one window of its frames. */
  interface Film {
    edges_ms: number[];
    ready: number;
    trials: number;
    mean_drive: number[];
    second_mean_drive: number[];
    mean_rate_hz: number[];
    top_hz: number;
    top_drive: number;
    light: Rows[];
    second_light: Rows[] | null;
    rates_hz: Rows[];
    difference_hz: GappyRows[] | null;
  }

  // Datasets and decoders

  interface DatasetSummary extends Named { pairs: number }
  interface Dataset extends DatasetSummary, Job {}
  interface Spread { min: number; max: number; mean: number; std: number }
  interface Split { pairs: number; patterns: Spread; rates_hz: Spread }
  interface Histogram { step: number; counts: number[] }
  interface Statistics { picture_side: number; map_side: number; splits: Record<string, Split>; histograms: Record<string, Histogram> }
  interface DecoderRecord { scores: Record<string, Record<string, number> | undefined> }
  interface Decoder extends Named { setup: string; transfer: boolean; in_bin: boolean; record: DecoderRecord }
  interface Epoch { epoch: number; loss?: number; validation_loss?: number }
  interface Schedule { epochs: number }
  interface Learning extends Job, Named { curve: Epoch[]; settings: Schedule }
  interface Training extends Learning { decoder: Decoder | null }
  interface Standing extends Named {
    kind: string;
    owner: string | null;
    built_in: boolean;
    transfer: boolean;
    experiment: number | null;
    job: Job | null;
    scores: AnyScores | null;
  }
  interface Leaderboard { targets: number; trials: number; decoders: Standing[]; controls: Record<string, AnyScores> }

  // Vision

  interface Cell {
    cell: number;
    recording: string;
    electrode: number | null;
    population: string;
    orientation_deg: number | null;
    true_orientation_deg: number | null;
    gains: Record<string, number | null>;
  }
  interface LgnUnit { polarity: string; pathway: string; field: Rows; course: number[]; peak_ms: number }
  interface OrientedUnit { excites: boolean; kind: string; on: Rows; off: Rows }
  interface Anatomy { frame_ms: number; lgn: LgnUnit[]; oriented: OrientedUnit[]; layers: number[]; cells: Cell[] }
  interface Neighbour extends Cell { barcode: Rows; cosine: number; turn_deg: number }
  interface Portrait extends Cell { barcode: Rows; field: Rows[]; neighbours: Neighbour[] }
  interface Similarity { cells: number[]; cosine: Rows }
  interface Likeness { pixels: number; edges: number }
  interface Percept extends Job {
    id: number;
    private: boolean;
    trials: number;
    evoked_trials: number;
    seen_trials: number;
    picture: Rows;
    predicted_hz: Rows;
    pattern: Rows | null;
    evoked_hz: Rows | null;
    percept: Rows | null;
    percept_likeness: Likeness | null;
    seen_hz: Rows | null;
    natural_percept: Rows | null;
    natural_percept_likeness: Likeness | null;
    blurred_hz: Record<string, Rows | undefined>;
  }
}
