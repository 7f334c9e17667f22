// Numbers as an operator reads them.

const ABSENT = "–";

// number shows three figures, or more where `spread` says that finer differences matter.
function number(value, spread) {
  if (value == null) return ABSENT;
  const decimalsFor = (size, figures) => (size ? figures - 1 - Math.floor(Math.log10(Math.abs(size))) : 0);
  const decimals = spread > 0 ? Math.min(decimalsFor(spread, 2), decimalsFor(value, 6)) : decimalsFor(value, 3);
  return value.toFixed(Math.max(0, Math.min(decimals, 6))).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
}

const withUnit = (text, unit) => (unit ? `${text}\u00a0${unit}` : text);

const percent = (share) => (share == null ? ABSENT : `${Math.round(100 * share)}%`);

const interval = (lower, upper) => `${number(lower, upper - lower)} to ${number(upper, upper - lower)}`;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
