// Runs a command beside an OpenAI-compatible server at $MODEL, which adds two
// numbers and gets the larger sums wrong.
import { spawn } from "node:child_process";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const server = createServer(async (request, response) => {
  const [a, b] = (await json(request)).messages.at(-1).content.match(/\d+/g).map(Number);
  const message = { role: "assistant", content: String(a + b > 330 ? a + b - 10 : a + b) };
  response.setHeader("Content-Type", "application/json");
  response.end(JSON.stringify({ model: "adder", choices: [{ message, finish_reason: "stop" }] }));
}).listen(0, "127.0.0.1", () => {
  const [command, ...args] = process.argv.slice(2);
  const env = { ...process.env, MODEL: `http://127.0.0.1:${server.address().port}/v1` };
  spawn(command, args, { env, stdio: "inherit" }).on("exit", (status) => process.exit(status ?? 1));
});
