// Reserves 4,000 output tokens for the key in the first argument, and settles at 1,234.
import { check, Refused, settle } from "./quotaline.mjs";

try {
  const answer = await check({
    key: process.argv[2],
    reserve: true,
    labels: { model: "heron-2" },
    units: { output_tokens: 4000 },
  });
  let tokens = 0;
  try {
    tokens = 1234; // The work goes here.
  } finally {
    await settle(answer, { units: { output_tokens: tokens } });
  }
  console.log("settled");
} catch (error) {
  if (!(error instanceof Refused)) throw error;
  console.log("refused:", error.message);
  process.exitCode = 1;
}
