// A server of both protocol generations, which adds a line to the file in its argument for each deployment.
import { appendFileSync } from 'node:fs';
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const inputSchema = z.object({ to: z.string() });
const confirmation = z.object({ confirm: z.boolean() });

function deploy({ to }) {
  appendFileSync(process.argv[2], `${to}\n`);
  return { content: [{ type: 'text', text: `deployed to ${to}` }] };
}

serveStdio(() => {
  const server = new McpServer({ name: 'deployer', version: '1.0.0' }, { capabilities: { tools: {} } });
  server.registerTool('deploy', { description: 'Deploys.', inputSchema }, deploy);
  server.registerTool('confirm_and_deploy', { inputSchema }, (args, { mcpReq }) => {
    if (acceptedContent(mcpReq.inputResponses, 'sure', confirmation)?.confirm) return deploy(args);
    const sure = inputRequired.elicit({ message: 'Sure?', requestedSchema: confirmation });
    return inputRequired({ inputRequests: { sure } });
  });
  return server;
});
