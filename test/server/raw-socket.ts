import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { AGENT_TOKEN, type Gate } from '../harness/gate.js';

/** A connection that the gate has accepted. `received` is all that came before it closed. */
export async function rawSocket(gate: Gate) {
  const accepted = once(gate.server.server, 'connection');
  const socket = connect(Number(new URL(gate.url).port), '127.0.0.1').setEncoding('utf8');
  onTestFinished(() => void socket.destroy());
  let text = '';
  socket.on('data', (chunk) => (text += chunk)).on('error', () => {});
  const received = new Promise<string>((resolve) => socket.on('close', () => resolve(text)));
  const [peer] = await accepted;
  /** Resolves once the gate has seen the connection close. */
  const hangUp = async () => {
    const seen = new Promise((resolve) => peer.once('close', resolve));
    socket.destroy();
    await seen;
  };
  return { socket, received, hangUp };
}

export function head(line: string, length = 0, token = AGENT_TOKEN): string {
  return `${line} HTTP/1.1\r\nHost: gate\r\nAuthorization: Bearer ${token}\r\nContent-Length: ${length}\r\n\r\n`;
}

export function askText(fields: object): string {
  const body = JSON.stringify(fields);
  return head('POST /gate/tool-call', body.length) + body;
}
