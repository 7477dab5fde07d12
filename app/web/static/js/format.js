// Numbers, dates and labels as people read them.

const LOCALE = "en-US"; // as in the API's own sentences, which stand beside these numbers
const NOTHING = "–";

/** Four significant digits or so, but never rounded left of the point. */
export function number(value, digits = 4) {
  if (value === null || value === undefined) return NOTHING;
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) return minus(value.toExponential(2));
  const precision =
    size >= 10 ** (digits - 1)
      ? { maximumFractionDigits: 0 }
      : { maximumSignificantDigits: digits };
  return minus((value || 0).toLocaleString(LOCALE, precision));
}

/** For a column of figures, whose points should line up. */
export function fixed(value, decimals = 3) {
  return value === null ? NOTHING : minus(value.toFixed(decimals));
}

export function signed(value) {
  return (value > 0 ? "+" : "") + number(value, 3);
}

/** A `signed` for values that stand together: all get the decimals that the largest needs. */
export function signedAmong(values) {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const decimals = Math.max(0, 2 - Math.floor(Math.log10(largest || 1)));
  if (decimals > 6 || largest >= 1e15) return signed;
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (value) => minus(value.toLocaleString(LOCALE, { ...digits, signDisplay: "exceptZero" }));
}

/** Only all reads as 100%, and only none as 0%. */
export function percent(share) {
  if (share === null) return NOTHING;
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share === 0 || share === 1 ? 0 : 1)}%`;
}

export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** A user's value or class, as they wrote it. */
export function cell(value) {
  return value === null ? NOTHING : String(value);
}

/** What a model answers: a class as it is, and a quantity rounded. */
export function answer(model, value) {
  return model.classes ? cell(value) : number(value, 5);
}

export function moment(iso) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  return iso ? new Date(iso).toLocaleString(undefined, style) : NOTHING;
}

export function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log10(count || 1) / 3));
  return `${number(count / 1000 ** power, 3)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

/** The first few of a list, and how many more there are. */
export function listed(items, most = 12) {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${number(items.length - most)} more` : shown;
}

function minus(text) {
  return text.replace(/^-/, "−");
}
