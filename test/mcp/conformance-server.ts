// The tools, resources and prompts that the conformance suite's scenarios ask of a server.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import * as mcp from '@modelcontextprotocol/sdk/types.js';

const BYTES = Buffer.from('some bytes').toString('base64');
const text = (text) => ({ type: 'text', text });
const image = { type: 'image', mimeType: 'image/png', data: BYTES };
const embedded = (uri) => ({
  type: 'resource',
  resource: { uri, mimeType: 'text/plain', text: 'Embedded.' },
});
const titled = (values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));
const OPTIONS = ['option1', 'option2'];
const VALUES = ['value1', 'value2'];

const elicits = (properties) => async (extra) => {
  const params = { message: 'Fill this in.', requestedSchema: { type: 'object', properties } };
  const { action } = await extra.sendRequest(
    { method: 'elicitation/create', params },
    mcp.ElicitResultSchema,
  );
  return [text(action)];
};
const notifies = (method, paramsOf) => async (extra) => {
  for (const step of [0, 50, 100]) await extra.sendNotification({ method, params: paramsOf(step, extra) });
  return [text('Done.')];
};

const TOOLS = {
  test_simple_text: () => [text('Hello.')],
  test_image_content: () => [image],
  test_audio_content: () => [{ type: 'audio', mimeType: 'audio/wav', data: BYTES }],
  test_embedded_resource: () => [embedded('test://embedded')],
  test_multiple_content_types: () => [text('Hello.'), image, embedded('test://embedded')],
  test_error_handling: () => [text('It failed.')],
  test_tool_with_logging: notifies('notifications/message', (step) => ({
    level: 'info',
    data: `at ${step}`,
  })),
  test_tool_with_progress: notifies('notifications/progress', (progress, { _meta }) => ({
    progressToken: _meta.progressToken,
    progress,
    total: 100,
  })),
  async test_sampling({ sendRequest }) {
    const params = { messages: [{ role: 'user', content: text('Say something.') }], maxTokens: 10 };
    const reply = await sendRequest(
      { method: 'sampling/createMessage', params },
      mcp.CreateMessageResultSchema,
    );
    return [reply.content];
  },
  test_elicitation: elicits({ username: { type: 'string' }, email: { type: 'string' } }),
  test_elicitation_sep1034_defaults: elicits({
    name: { type: 'string', default: 'John Doe' },
    age: { type: 'integer', default: 30 },
    score: { type: 'number', default: 95.5 },
    status: { type: 'string', enum: ['active', 'inactive'], default: 'active' },
    verified: { type: 'boolean', default: true },
  }),
  test_elicitation_sep1330_enums: elicits({
    untitledSingle: { type: 'string', enum: OPTIONS },
    titledSingle: { type: 'string', oneOf: titled(VALUES) },
    legacyEnum: { type: 'string', enum: ['opt1', 'opt2'], enumNames: ['One', 'Two'] },
    untitledMulti: { type: 'array', items: { type: 'string', enum: OPTIONS } },
    titledMulti: { type: 'array', items: { anyOf: titled(VALUES) } },
  }),
};

const PROMPTS = {
  test_simple_prompt: () => text('Hello.'),
  test_prompt_with_arguments: ({ arg1, arg2 }) => text(`${arg1} and ${arg2}`),
  test_prompt_with_embedded_resource: ({ resourceUri }) => embedded(resourceUri),
  test_prompt_with_image: () => image,
};

const described = (table) =>
  Object.keys(table).map((name) => ({ name, description: `The ${name} fixture.` }));

export function conformanceServer() {
  const capabilities = {
    tools: {},
    prompts: {},
    resources: { subscribe: true },
    logging: {},
    completions: {},
  };
  const server = new Server({ name: 'fixtures', version: '1.0.0' }, { capabilities });
  const on = server.setRequestHandler.bind(server);
  on(mcp.ListToolsRequestSchema, () => ({
    tools: described(TOOLS).map((tool) => ({ ...tool, inputSchema: { type: 'object' } })),
  }));
  on(mcp.CallToolRequestSchema, async ({ params: { name } }, extra) => ({
    content: await TOOLS[name](extra),
    isError: name === 'test_error_handling',
  }));
  on(mcp.ListPromptsRequestSchema, () => ({ prompts: described(PROMPTS) }));
  on(mcp.GetPromptRequestSchema, ({ params }) => ({
    messages: [{ role: 'user', content: PROMPTS[params.name](params.arguments) }],
  }));
  on(mcp.ListResourcesRequestSchema, () => ({ resources: [{ uri: 'test://static-text', name: 'text' }] }));
  on(mcp.ReadResourceRequestSchema, ({ params: { uri } }) => ({
    contents: [
      uri.endsWith('binary')
        ? { uri, mimeType: 'image/png', blob: BYTES }
        : { uri, mimeType: 'text/plain', text: uri },
    ],
  }));
  on(mcp.SubscribeRequestSchema, () => ({}));
  on(mcp.UnsubscribeRequestSchema, () => ({}));
  on(mcp.CompleteRequestSchema, () => ({ completion: { values: [] } }));
  return server;
}
