import { fastify } from 'fastify';

const server = fastify();
server.post('/', async ({ body }) => ({ decision: 'allow', ...body }));
console.log(`listening on ${await server.listen({ host: '127.0.0.1', port: 0 })}`);
