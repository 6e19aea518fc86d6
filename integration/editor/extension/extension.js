// Stands for the Claude Code extension: it starts claude through the Agent SDK and the wrapper setting.
// It has no panel. Orders come from the test's socket, and reports go back, one JSON object a line.
const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const { PassThrough } = require("node:stream");
const vscode = require("vscode");

const setup = JSON.parse(process.env.EDITOR_TEST);

async function runChat(prompts, options, report) {
  const sdk = await import(setup.sdk);
  const wrapper = vscode.workspace.getConfiguration("claudeCode").get("claudeProcessWrapper");
  let stderr = "";
  const query = sdk.query({
    prompt: prompts,
    options: {
      pathToClaudeCodeExecutable: wrapper || setup.claude,
      executableArgs: wrapper ? [setup.claude] : [],
      cwd: vscode.workspace.workspaceFolders[0].uri.fsPath,
      env: { ...process.env, CLAUDE_CODE_ENTRYPOINT: "claude-vscode" },
      settingSources: ["user", "project", "local"],
      permissionMode: "default",
      extraArgs: { debug: null, "debug-to-stderr": null, "enable-auth-status": null, "no-chrome": null, "replay-user-messages": null },
      canUseTool: async (_, input) => ({ behavior: "allow", updatedInput: input }),
      stderr: (text) => (stderr += text),
      ...options,
    },
  });
  try {
    for await (const message of query) {
      if (message.type === "result") report(message);
    }
    report({ type: "ended", stderr });
  } catch (error) {
    report({ type: "ended", error: String(error), stderr });
  }
}

exports.activate = () => {
  const socket = connect(setup.socket);
  const report = (message) => socket.write(JSON.stringify(message) + "\n");
  let prompts;
  const orders = {
    chat({ options }) {
      prompts = new PassThrough({ objectMode: true });
      runChat(prompts, options, report);
    },
    prompt: ({ message }) => prompts.write(message),
    command: ({ name }) => vscode.commands.executeCommand(name),
    terminal({ line }) {
      const terminal = vscode.window.createTerminal();
      terminal.show();
      terminal.sendText(line);
    },
  };
  createInterface({ input: socket }).on("line", (line) => {
    const order = JSON.parse(line);
    orders[order.do](order);
  });
  report({ type: "started", pid: process.pid });
};
