// The chosen target and period live in the address, so that a reload or a wall display comes back to them.

const remembered = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

// remember drops the choices that are null.
function remember(choices) {
  const all = { ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...choices };
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(all).filter(([, value]) => value != null))}`);
}
