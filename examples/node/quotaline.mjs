// A client for Quotaline's checks, for Node 18 or later. Needs QUOTALINE_URL and
// QUOTALINE_TOKEN.
import { setTimeout as sleep } from "node:timers/promises";

// Refused is any response other than a 200. Pass its status and retryAfter to your caller.
export class Refused extends Error {
  constructor(response, answer) {
    super(`${answer.reason}: ${answer.detail}`);
    this.status = response.status;
    this.retryAfter = response.headers.get("Retry-After");
  }
}

async function post(path, body) {
  const response = await fetch(process.env.QUOTALINE_URL + path, {
    method: "POST",
    headers: { Authorization: `Bearer ${process.env.QUOTALINE_TOKEN}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(5000),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refused(response, answer);
  return answer;
}

// check resolves once the request may proceed.
export async function check(fields) {
  const answer = await post("/check", fields);
  if (answer.delay_ms) await sleep(answer.delay_ms);
  return answer;
}

export function settle({ reservation }, final = {}) {
  return post("/check/settle", { reservation, ...final });
}
