// Drives an MCP server with the official TypeScript client. README.md gives the input and output.
import { pathToFileURL } from "node:url";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

// Pinned, so that a server without the newer generation fails instead of falling back.
const MODES = { legacy: "legacy", 2026: { pin: "2026-07-28" } };
const TIMEOUT_MS = 120_000;

/** Replaces each "$N.field" by that field of call N's structured result. */
function substitute(value, results) {
  if (Array.isArray(value)) return value.map((item) => substitute(item, results));
  if (value !== null && typeof value === "object") {
    const entries = Object.entries(value).map(([key, item]) => [key, substitute(item, results)]);
    return Object.fromEntries(entries);
  }
  const match = typeof value === "string" && /^\$(\d+)\.(\w+)$/.exec(value);
  if (!match) return value;
  const found = results[Number(match[1])]?.structured?.[match[2]];
  if (found === undefined) throw new Error(`no earlier result has ${value}`);
  return found;
}

function makeClient({ generation, roots, elicitation }, elicitations) {
  const mode = MODES[generation];
  if (!mode) throw new Error(`unknown generation ${generation}`);
  const capabilities = {
    ...(roots && { roots: {} }),
    ...(elicitation && { elicitation: { form: {} } }),
  };
  const client = new Client(
    { name: "glovebox-test", version: "1" },
    { capabilities, versionNegotiation: { mode } },
  );
  if (roots) {
    client.setRequestHandler("roots/list", () => ({
      roots: roots.map((root) => ({ uri: pathToFileURL(root).href })),
    }));
  }
  if (elicitation) {
    client.setRequestHandler("elicitation/create", ({ params }) => {
      elicitations.push(params.message);
      return { action: elicitation.action, content: elicitation.content ?? undefined };
    });
  }
  return client;
}

async function drive(plan) {
  const elicitations = [];
  const client = makeClient(plan, elicitations);
  // The client reports a malformed message here and carries on.
  const faults = [];
  client.onerror = (error) => faults.push(error);
  const { command, args, env, cwd } = plan;
  try {
    await client.connect(
      new StdioClientTransport({ command, args: args ?? [], env: env ?? {}, cwd: cwd ?? undefined }),
    );
    const { tools } = await client.listTools();
    const results = [];
    for (const call of plan.calls ?? []) {
      const params = { name: call.name, arguments: substitute(call.arguments ?? {}, results) };
      const result = await client.callTool(params, { timeout: TIMEOUT_MS });
      const texts = result.content.filter((block) => block.type === "text");
      results.push({
        isError: result.isError ?? false,
        text: texts.map((block) => block.text).join("\n"),
        structured: result.structuredContent ?? null,
      });
    }
    if (faults.length > 0) throw new AggregateError(faults, "protocol errors");
    const protocolVersion = client.getNegotiatedProtocolVersion();
    return { protocolVersion, tools: tools.map((tool) => tool.name), results, elicitations };
  } finally {
    await client.close();
  }
}

console.log(JSON.stringify(await drive(JSON.parse(process.argv[2]))));
