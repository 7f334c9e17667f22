// Talking to the daemon. Paths are relative, so the page also works under a proxy's prefix.

class NoAnswer extends Error {}
class Conflict extends Error {}

async function request(path, options, seconds) {
  let response, text;
  try {
    response = await fetch(path, { ...options, signal: AbortSignal.timeout(seconds * 1000) });
    text = await response.text();
  } catch {
    throw new NoAnswer("the daemon does not answer");
  }
  if (!response.ok) throw new (response.status === 409 ? Conflict : Error)(text.trim() || response.statusText);
  return JSON.parse(text);
}

const get = (path, query = {}, seconds = 35) => request(`${path}?${new URLSearchParams(query)}`, {}, seconds);

const post = (path, body, token) =>
  request(path, { method: "POST", body, headers: token ? { Authorization: `Bearer ${token.trim()}` } : {} }, 125);
