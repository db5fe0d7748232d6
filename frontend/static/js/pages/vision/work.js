// A recording or a pathway, whose page the server fills.

import { embedded } from "../../shared/core/find.js";
import { followWork } from "../../shared/parts/resumable.js";

/** @type {{ path: Api.One<"recordings" | "pathways"> }} */
const { path } = embedded("start");
await followWork(path);
