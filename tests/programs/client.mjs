// The official TypeScript client, which checks every answer against the protocol's schema.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [command, base, token] = process.argv.slice(2);
const CALLS = {
  native: { name: "wait", arguments: {} },
  debug: { name: "debug", arguments: { action: "set_breakpoint", file: "app.py", line: 4 } },
  "dap-mcp": { name: "view_file_around_line", arguments: { line: 1, path: "app.py" } },
  windbg: { name: "windbg_stack", arguments: {} },
};
const seen = {};

async function use(toolset, way, transport) {
  const client = new Client({ name: `${toolset} on ${way}`, version: "1" });
  client.onerror = (error) => error.name === "AbortError" || console.log(error);
  await client.connect(transport);
  await client.ping();
  const { tools } = await client.listTools();
  for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
  await client.listResourceTemplates();
  for (const prompt of (await client.listPrompts()).prompts) {
    const given = (prompt.arguments ?? []).map(({ name }) => [name, "x"]);
    await client.getPrompt({ name: prompt.name, arguments: Object.fromEntries(given) });
  }
  const result = await client.callTool(CALLS[toolset], undefined, { onprogress() {} });
  seen[`${toolset} on ${way}`] = [tools.length, result.isError ? "" : result.content[0].text];
  client.onerror = undefined;
  await client.close();
}

for (const toolset of Object.keys(CALLS)) {
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const url = new URL(`${base}/mcp/${toolset}`);
  await use(toolset, "HTTP", new StreamableHTTPClientTransport(url, { requestInit }));
  const args = ["--mcp-only", "--toolset", toolset, "app.py"];
  await use(toolset, "stdio", new StdioClientTransport({ command, args }));
}
console.log(JSON.stringify(seen));
