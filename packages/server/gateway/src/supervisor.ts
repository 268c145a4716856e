import { fork, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { packageFolder } from '#server/builds';
import { MAX_MISSED_REPORTS, MAX_RESTART_DELAY_MS, MIN_RESTART_DELAY_MS, REPORT_INTERVAL_MS } from './limits.js';
import type { FromGateway, GatewayConfig, ToGateway } from './protocol.js';

const ENTRY = 'dist/packages/server/gateway/src/process/main.js';

export interface SupervisorListener {
  message(message: FromGateway): void;
  /** The process has ended, and its peers with it. `problem` is undefined if it was stopped, or had sent `failed`. */
  exited(problem: string | undefined): void;
}

/** Keeps one gateway's process running: it is started again when it dies, hangs or finds its port taken. */
export class GatewaySupervisor {
  /** Set while it takes peers. */
  port: number | undefined;
  /** Of its JavaScript thread, in the last second. */
  utilization = 0;
  /** Resolves once the first start has worked or failed. */
  readonly started: Promise<void>;
  private child: ChildProcess | undefined;
  private timer: NodeJS.Timeout | undefined;
  private restartDelayMs = MIN_RESTART_DELAY_MS;
  private stopped = false;

  constructor(
    private readonly config: GatewayConfig,
    private readonly listener: SupervisorListener,
  ) {
    this.started = new Promise((resolve) => this.spawn(resolve));
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  send(message: ToGateway): void {
    // A message that cannot be sent means that the process is ending, which is handled when it has.
    this.child?.send(message, () => {});
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    const { child } = this;
    if (child) await new Promise((resolve) => child.once('close', resolve).kill('SIGKILL'));
  }

  private spawn(onSettled?: () => void): void {
    // The server's secrets and Node's options, such as a debugger's port, are not for this process.
    const env = Object.entries(process.env).filter(([name]) => !/^(ROOMKEEP_|NODE_OPTIONS$)/i.test(name));
    const child = (this.child = fork(join(packageFolder(), ENTRY), [JSON.stringify(this.config)], {
      env: Object.fromEntries(env),
      // Packets are short-lived garbage. V8's default would let the young generation grow to 48 MB.
      execArgv: ['--max-semi-space-size=2'],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    }));
    const startedMs = performance.now();
    let explained = false;
    let problem: string | undefined;
    let missedReports = 0;

    // Intervals are counted, not time, so that a pause of the whole machine is not taken for a hang.
    const watchdog = setInterval(() => {
      if (++missedReports <= MAX_MISSED_REPORTS) return;
      problem = 'it stopped answering';
      child.kill('SIGKILL');
    }, REPORT_INTERVAL_MS);

    const receive = (message: FromGateway): void => {
      missedReports = 0;
      if (message.type === 'report') this.utilization = message.utilization;
      if (message.type === 'listening') this.port = message.port;
      if (message.type === 'failed') {
        explained = true;
        this.stopped ||= message.permanent;
        child.kill('SIGKILL');
      }
      this.listener.message(message);
      if (message.type === 'listening') onSettled?.();
    };
    child.on('message', (message: FromGateway) => {
      try {
        receive(message);
      } catch {
        // No fault of this process may end the server, which is why it is a process.
        problem = 'it sent a malformed message';
        child.kill('SIGKILL');
      }
    });
    child.on('error', (error) => (problem = error.message));
    child.once('close', (code, signal) => {
      clearInterval(watchdog);
      this.child = this.port = undefined;
      this.utilization = 0;
      this.listener.exited(explained || this.stopped ? undefined : (problem ?? `it ended with ${signal ?? code}`));
      onSettled?.();
      if (this.stopped) return;
      if (performance.now() - startedMs > MAX_RESTART_DELAY_MS) this.restartDelayMs = MIN_RESTART_DELAY_MS;
      this.timer = setTimeout(() => this.spawn(), this.restartDelayMs);
      this.restartDelayMs = Math.min(2 * this.restartDelayMs, MAX_RESTART_DELAY_MS);
    });
  }
}
