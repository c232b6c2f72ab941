// Calls to muster. The token travels in a header, so streams are read with `fetch`.

const RETRY_MS = { first: 250, last: 5000 };
/** The server sends a heartbeat every 15 s, so a link this silent is dead. */
const SILENCE_MS = 45_000;

export class Refusal extends Error {
  /**
   * @param {number} status 0 if no reply came.
   * @param {Problem} problem
   */
  constructor(status, { message, causes, hint }) {
    super(`${[message, ...causes].join(": ").replace(/\.$/, "")}.${hint ? ` ${hint}` : ""}`);
    this.status = status;
  }
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}

let token = localStorage.getItem("token") ?? "";

/** @param {string} text A token, or the link that holds one. */
export function setToken(text) {
  token = encodeURIComponent(text.trim().replace(/^.*#token=/, ""));
  localStorage.setItem("token", token);
}

/**
 * @param {string} path
 * @param {RequestInit} request
 */
async function call(path, request) {
  const headers = { ...request.headers, authorization: `Bearer ${token}` };
  const response = await fetch(`/api/${path}`, { ...request, headers }).catch(() => {
    throw new Refusal(0, { message: "Cannot reach muster web", causes: [], hint: null });
  });
  if (!response.ok) throw new Refusal(response.status, await response.json());
  return response;
}

/** @param {string} path */
export async function get(path) {
  return (await call(path, {})).json();
}

/**
 * @param {string} path
 * @param {object} body
 * @param {Record<string, string>} headers
 */
export async function post(path, body, headers = {}) {
  const request = { headers: { ...headers, "content-type": "application/json" } };
  return (await call(path, { ...request, method: "POST", body: JSON.stringify(body) })).json();
}

/**
 * Follows a stream of events, again after each break, until the returned function is called.
 * @param {string} path
 * @param {Record<string, (data: any) => void>} listeners By the name of the event.
 * @param {(error: unknown) => boolean} goesOn Hears of each end, with no error for a clean one.
 */
export function follow(path, listeners, goesOn) {
  const stop = new AbortController();
  (async () => {
    let pause = RETRY_MS.first;
    while (!stop.signal.aborted) {
      let failure;
      try {
        for await (const { name, data } of events(path, stop.signal)) {
          pause = RETRY_MS.first;
          if (!stop.signal.aborted) listeners[name]?.(JSON.parse(data));
        }
      } catch (error) {
        failure = error;
      }
      if (stop.signal.aborted || !goesOn(failure)) return;
      await new Promise((resolve) => setTimeout(resolve, pause));
      pause = Math.min(2 * pause, RETRY_MS.last);
    }
  })();
  return () => stop.abort();
}

/**
 * @param {string} path
 * @param {AbortSignal} stop
 */
async function* events(path, stop) {
  const link = new AbortController();
  const watch = () => setTimeout(() => link.abort(), SILENCE_MS);
  let timer = watch();
  try {
    const { body } = await call(path, { signal: AbortSignal.any([stop, link.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", piece; (piece = (await reader?.read())?.value) !== undefined;) {
      clearTimeout(timer);
      timer = watch();
      const blocks = (rest + piece).split("\n\n");
      rest = blocks.pop() ?? "";
      for (const lines of blocks.map((block) => block.split("\n"))) {
        const [name, data] = ["event: ", "data: "].map((field) =>
          lines.find((line) => line.startsWith(field))?.slice(field.length),
        );
        if (name && data) yield { name, data };
      }
    }
  } finally {
    clearTimeout(timer);
    link.abort();
  }
}
