// Sends the requests on standard input with fetch, whose parser is strict, and
// prints each answer's status and body.
import { json } from "node:stream/consumers";

const answers = [];
for (const { url, method, headers, body } of await json(process.stdin)) {
  const response = await fetch(url, { method, headers, body });
  answers.push({ status: response.status, body: await response.text() });
}
console.log(JSON.stringify(answers));
