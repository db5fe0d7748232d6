// Maps and charts in words, for those who cannot see them.

/** @param {number} value */
const brief = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });

/** @param {(number | null)[]} values */
function spanOf(values) {
  let [low, high, sum, count, top] = [Infinity, -Infinity, 0, 0, 0];
  values.forEach((value, index) => {
    if (value === null || Number.isNaN(value)) return;
    if (value > high) [high, top] = [value, index];
    [low, sum, count] = [Math.min(low, value), sum + value, count + 1];
  });
  return count ? { words: `from ${brief(low)} to ${brief(high)}`, mean: sum / count, top, isFlat: low === high } : null;
}

/** @param {GappyRows} rows @param {number} pitchUm @param {string} unit */
export function mapInWords(rows, pitchUm, unit) {
  const [span, width] = [spanOf(rows.flat()), rows[0].length];
  if (!span) return "It is empty.";
  const size = `${rows.length} by ${width} values`;
  if (span.isFlat) return `${size}, all ${brief(span.mean)} (${unit}).`;
  const [x, y] = [(span.top % width) - (width - 1) / 2, (rows.length - 1) / 2 - Math.floor(span.top / width)].map((place) => Math.round(place * pitchUm));
  return `${size} ${span.words} (${unit}), with a mean of ${brief(span.mean)}. The highest is at x ${x} µm, y ${y} µm.`;
}

/** @param {Trace} trace */
function traceInWords(trace) {
  const plotted = ("z" in trace && trace.z) || ("y" in trace && trace.y);
  const values = Array.isArray(plotted) ? plotted.flat().filter((value) => typeof value === "number") : [];
  const span = spanOf(values);
  if (!span) return "";
  const said = values.length <= 6 ? values.map(brief).join(", ") : `${values.length} values ${span.words}`;
  const ending = values.length > 6 && "mode" in trace && trace.mode?.includes("lines") ? `, ending at ${brief(values[values.length - 1])}` : "";
  return ` ${trace.name ? `${trace.name}: ` : ""}${said}${ending}.`;
}

/** @param {HTMLElement} holder @param {string} title @param {Trace[]} traces */
export function describeChart(holder, title, traces) {
  holder.role = "img";
  holder.ariaLabel = `${title}.${traces.map(traceInWords).join("") || " It has no values yet."}`;
}
