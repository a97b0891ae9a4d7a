// Rejects with the server's own words, and with its status: none if it did not answer.
export async function ask(method, path, content) {
  const body = content && JSON.stringify(content);
  // A request that is kept alive outlasts a reload, but browsers allow it only 64 KiB.
  const keepalive = method === "PUT" && body.length < 20000;
  const response = await fetch(path, { method, body, keepalive }).catch(() => {
    throw new Error("The editor's server does not answer. Is it still running?");
  });
  if (response.ok) return response.json();
  const { error = response.statusText } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: response.status });
}
