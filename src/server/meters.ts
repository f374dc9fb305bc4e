import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Load } from './load.js';

const REQUEST_SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];

export type Meters = ReturnType<typeof createMeters>;

/**
 * The metrics of the listener and the process. prom-client's default set is left out, because it
 * samples the event loop and watches every garbage collection, whether or not anyone scrapes.
 */
export function createMeters(load: Load) {
  const registry = new Registry();
  const named = (name: string, help: string) => ({ name, help, registers: [registry] });
  function gauge(name: string, help: string, read: () => number): void {
    const metric: Gauge = new Gauge({ ...named(name, help), collect: () => metric.set(read()) });
  }

  gauge('sallyport_requests_in_flight', "Agents' requests that are being worked on.", () => load.requests);
  gauge('sallyport_request_bytes_in_flight', 'The bodies of those requests.', () => load.bytes);
  gauge('process_resident_memory_bytes', 'Resident memory of all threads.', process.memoryUsage.rss);
  gauge('process_start_time_seconds', 'When the process started.', () => performance.timeOrigin / 1000);
  const cpuSeconds: Counter = new Counter({
    ...named('process_cpu_seconds_total', 'User and system time of all threads.'),
    collect() {
      const { user, system } = process.cpuUsage();
      cpuSeconds.reset();
      cpuSeconds.inc((user + system) / 1e6);
    },
  });

  return {
    registry,
    requestSeconds: new Histogram({
      ...named('sallyport_request_duration_seconds', "From an agent's request to its answer or its hold."),
      labelNames: ['route'],
      buckets: REQUEST_SECONDS,
    }),
    overloadRefusals: new Counter({
      ...named('sallyport_overload_refusals_total', 'Requests turned away because too much was in flight.'),
      labelNames: ['route'],
    }),
    errors: new Counter({
      ...named('sallyport_request_errors_total', 'Requests that ended in an error, other than overload.'),
      labelNames: ['status'],
    }),
  };
}
