import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { describeWith } from './programs.js';
import { scaled } from './scale.js';

/** Few pixels, since each is drawn in software. */
const SCREEN = { viewport: { width: 800, height: 500 }, deviceScaleFactor: 0.5 };
/** A page that drew as often as it could would take a whole core from the servers and from other tests. */
const FRAME_PAUSE_MS = 200;
const ACTION_TIMEOUT_MS = 60_000;
/** Pages are opened under this name. Unlike loopback's own, it is no secure context, just as a LAN address is none. */
const LAN_NAME = 'roomkeep.test';
const DISABLED_FEATURES = [
  // Each window would load its address bar's pop-ups as pages, for a second of CPU.
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI',
  'SpareRendererForSitePerProcess',
  // This list replaces Playwright's own, of which these matter here.
  'HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,DestroyProfileOnBrowserClose',
  'AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch',
];
const FLAGS = [
  `--disable-features=${DISABLED_FEATURES.join()}`,
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  `--host-resolver-rules=MAP ${LAN_NAME} 127.0.0.1`,
  // Only WebGL runs on an emulated GPU. Painting whole pages on it would cost several times as much.
  '--disable-gpu',
  '--enable-unsafe-swiftshader',
  // Nobody listens, and mixing sound every 10 ms would take a tenth of a page's CPU.
  '--audio-buffer-size=8192',
  // Fewer processes to start, and to pass every frame and packet between.
  '--in-process-gpu',
  '--enable-features=NetworkServiceInProcess2',
];
/** A page lives for seconds, in which V8's last tier costs more than it saves. */
const UNOPTIMISED = '--js-flags=--no-turbofan,--no-wasm-dynamic-tiering,--no-wasm-tier-up,--single-threaded-gc';

export const PHONE = { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true };

export const launchChromium = (executablePath: string, flags: string[] = []) =>
  chromium.launch({ executablePath, args: [...FLAGS, ...flags] });

/** Opens a page for a person of its own, with no storage in common with any other. It closes with the test. */
export type OpenPage = (url: string, options?: PageOptions) => Promise<Page>;
/** `alsoCalls` is the server of a front end that has an origin of its own. */
type PageOptions = BrowserContextOptions & { alsoCalls?: string };

/** One for all the files that this process runs. It ends with the process. */
let shared: Promise<Browser> | undefined;

/** A suite in Chromium. A test fails if a page throws, breaks its content security policy or calls another origin. */
export function describeInBrowser(name: string, suite: (open: OpenPage) => void) {
  describeWith('chromium', name, (path) => {
    suite(async (url, options) =>
      openPage(await (shared ??= launchChromium(path, scaled([UNOPTIMISED], []))), url, options),
    );
  });
}

async function openPage(browser: Browser, url: string, { alsoCalls, ...options }: PageOptions = {}) {
  const address = new URL(url);
  address.hostname = LAN_NAME;
  const context = await browser.newContext({ ...SCREEN, reducedMotion: 'reduce', ...options });
  context.setDefaultTimeout(ACTION_TIMEOUT_MS);

  const faults: string[] = [];
  const checkOrigin = (called: string) => {
    const { protocol, host } = new URL(called);
    const isAllowed = host === address.host || (alsoCalls && host === new URL(alsoCalls).host);
    if (/^(http|ws)/.test(protocol) && !isAllowed) faults.push(`Called another origin: ${called}`);
  };
  context.on('weberror', (fault) => faults.push(fault.error().stack ?? fault.error().message));
  context.on('request', (request) => checkOrigin(request.url()));
  context.on('page', (page) => page.on('websocket', (socket) => checkOrigin(socket.url())));
  await context.addInitScript(() =>
    addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) =>
      reportError(new Error(`Broke the policy's ${violatedDirective}: ${blockedURI}`)),
    ),
  );
  // Once a page has asked for gamepads, Chromium looks for them 250 times a second.
  if (scaled(true, false)) await context.addInitScript(() => void (navigator.getGamepads = () => []));
  await context.addInitScript(pauseBetweenFrames, FRAME_PAUSE_MS);
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const page = await context.newPage();
  await page.goto(address.href);
  return page;
}

/** Runs in the page. It slows only a loop, which asks for its next frame from within a frame. */
function pauseBetweenFrames(pauseMs: number) {
  const { requestAnimationFrame, setTimeout } = window;
  let isInFrame = false;
  window.requestAnimationFrame = (draw) => {
    function frame(nowMs: number) {
      isInFrame = true;
      try {
        draw(nowMs);
      } finally {
        isInFrame = false;
      }
    }
    if (!isInFrame) return requestAnimationFrame(frame);
    setTimeout(() => requestAnimationFrame(frame), pauseMs);
    return 0;
  };
}

/** Opens a room from the lobby's form, and waits in its waiting room. `game` is the game's title. Gives the invitation link. */
export async function createRoom(page: Page, game: string, fillIn?: () => Promise<unknown>) {
  await page.getByRole('button', { name: `New room for ${game}` }).click();
  await fillIn?.();
  await page.getByRole('button', { name: 'Create room' }).click();
  return page.getByLabel('Invitation link').inputValue();
}

/** Waits until the match has started and the game's view has put something on the page. */
export const viewMounted = (page: Page) => page.locator('.stage > div > *').first().waitFor({ state: 'attached' });

/** Loads the page again as in a browser that has no WebGL. Chromium emulates it even without a GPU. */
export async function reloadWithoutWebgl(page: Page) {
  await page.addInitScript(() => {
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, options) {
      return kind === '2d' ? getContext.call(this, kind, options) : null;
    };
  });
  await page.reload();
}
