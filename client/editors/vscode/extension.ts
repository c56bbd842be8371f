import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;
/** Restarts take turns, so that no server is left running. */
let restarted: Promise<void> = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  const outputChannel = window.createOutputChannel("SEMAPRAX", { log: true });

  async function start(): Promise<void> {
    const settings = workspace.getConfiguration("semaprax.server");
    const command = settings.get("path", "semaprax-server");
    client = new LanguageClient(
      "semaprax",
      "SEMAPRAX",
      { command, args: ["lsp", ...settings.get<string[]>("flags", [])] },
      {
        documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "semaprax" })),
        outputChannel,
      },
    );
    await client.start().catch(() => {
      window.showErrorMessage(`Cannot start ${command}. Check the settings semaprax.server.*.`);
    });
  }

  function restart(): Promise<void> {
    restarted = restarted.then(deactivate).then(start);
    return restarted;
  }

  context.subscriptions.push(
    outputChannel,
    commands.registerCommand("semaprax.restart", restart),
    workspace.onDidChangeConfiguration((change) => {
      return change.affectsConfiguration("semaprax.server") && restart();
    }),
  );
  return restart();
}

export async function deactivate(): Promise<void> {
  // A client that never started refuses to stop.
  await client?.dispose().catch(() => undefined);
}
