// The admin API's messages, as JSON.

const RETRY_MS = 1000;

const given = new URLSearchParams(location.hash.slice(1)).get("key");
if (given) {
  sessionStorage.setItem("key", given);
  history.replaceState(null, "", location.pathname);
}

/** @type {(path: string, options?: RequestInit) => Promise<Response>} */
async function call(path, options) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem("key")}`, "content-type": "application/json" };
  const response = await fetch(path, { ...options, headers });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @type {(request: object) => Promise<object>} */
export async function explain(request) {
  return (await call("api/explain", { method: "POST", body: JSON.stringify({ request }) })).json();
}

/**
 * Never returns.
 * @param {(status: object) => void} onStatus
 * @param {(reason: string) => void} onLoss
 */
export async function watch(onStatus, onLoss) {
  for (;;) {
    try {
      let pending = "";
      const reader = (await call("api/status")).body.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        pending += chunk.value;
        if (!chunk.value.includes("\n")) continue;
        const lines = pending.split("\n");
        pending = lines.pop();
        onStatus(JSON.parse(lines.at(-1)));
      }
    } catch (error) {
      onLoss(error.message);
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
