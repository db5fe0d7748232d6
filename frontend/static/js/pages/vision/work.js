// A recording or a pathway, whose page the server fills.

import { followWork } from "../../shared/parts/resumable.js";

followWork();
