// Runs one query of the Agent SDK for a Go test: commands come on stdin, and the
// SDK's messages go to stdout, one JSON object a line. ../rig/sdk.go is the other end.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { z } from "zod";

const setup = JSON.parse(process.argv[2]);
const sdk = await import(setup.sdk);

const print = (message) => process.stdout.write(JSON.stringify(message) + "\n");
const report = (subtype, fields) => print({ type: "driver", subtype, ...fields });

const prompts = new PassThrough({ objectMode: true });
const abortController = new AbortController();
const openQuestions = new Map();

function canUseTool(tool, input, { suggestions }) {
  const id = randomUUID();
  report("permission", { id, tool, input, suggestions });
  return new Promise((resolve) => {
    openQuestions.set(id, (result) => resolve(result.behavior === "allow" ? { updatedInput: input, ...result } : result));
  });
}

async function hook(input) {
  report("hook", { input });
  return {};
}

function localServer() {
  const echo = sdk.tool("echo", "Returns its text.", { text: z.string() }, async ({ text }) => {
    report("tool", { text });
    return { content: [{ type: "text", text }] };
  });
  return sdk.createSdkMcpServer({ name: "local", tools: [echo] });
}

const options = {
  pathToClaudeCodeExecutable: setup.executable,
  abortController,
  canUseTool,
  stderr: (text) => process.stderr.write(text),
  ...setup.options,
};
if (setup.hooks) {
  options.hooks = Object.fromEntries(setup.hooks.map((event) => [event, [{ hooks: [hook] }]]));
}
if (setup.localTool) {
  options.mcpServers = { ...options.mcpServers, local: localServer() };
}
if (setup.storedTranscript) {
  const entries = readFileSync(setup.storedTranscript, "utf8").trim().split("\n").map(JSON.parse);
  options.sessionStore = { append: async () => {}, load: async () => entries };
}
const query = sdk.query({ prompt: prompts, options });

const commands = {
  prompt: ({ message }) => prompts.write(message),
  endPrompts: () => prompts.end(),
  answer: ({ id, result }) => openQuestions.get(id)(result),
  abort: () => abortController.abort(),
  async call({ id, method, args }) {
    try {
      report("returned", { id, value: await query[method](...(args ?? [])) });
    } catch (error) {
      report("returned", { id, error: String(error) });
    }
  },
};
createInterface({ input: process.stdin }).on("line", (line) => {
  const command = JSON.parse(line);
  commands[command.do](command);
});

try {
  for await (const message of query) print(message);
  report("ended", {});
} catch (error) {
  report("ended", { error: String(error) });
}
