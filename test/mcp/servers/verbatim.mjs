// Lists the tools in its argument, and answers a call with the very line that it received.
import { createInterface } from 'node:readline';

const tools = process.argv[2] ?? '[{"name":"echo","inputSchema":{"type":"object"}}]';

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const result = {
    initialize:
      '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"v","version":"1"}}',
    'tools/list': `{"tools":${tools}}`,
    'tools/call': `{"content":[],"structuredContent":${line}}`,
  }[method];
  if (result) console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${result}}`);
}
