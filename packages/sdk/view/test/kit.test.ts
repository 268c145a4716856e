import { once } from 'node:events';
import { createServer } from 'node:http';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeInBrowser, PHONE, reloadWithoutWebgl } from '../../../../test/support/browser.js';

describeInBrowser('the view kit, under a strict content security policy', (open) => {
  let server;
  beforeAll(async () => {
    const entryPoints = [`${import.meta.dirname}/page.ts`];
    const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', write: false });
    server = createServer(({ url }, response) => {
      const isScript = url === '/page.js';
      response.setHeader('content-security-policy', "default-src 'self'");
      response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
      response.end(
        isScript
          ? outputFiles[0].text
          : '<meta name=viewport content="width=device-width"><script type=module src=page.js></script>',
      );
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
  });
  afterAll(() => server.close());

  async function openKit(options = {}) {
    const page = await open(`http://127.0.0.1:${server.address().port}`, options);
    await page.waitForFunction(() => window.hud);
    return { page, frame: () => page.evaluate(() => window.frame()) };
  }

  it('reads keys, a mouse and a gamepad', async () => {
    const { page, frame } = await openKit();
    await page.keyboard.press('Space');
    expect(await frame(), 'a tap between frames').toMatchObject({ held: true, pressed: true });
    expect(await frame()).toMatchObject({ held: false, pressed: false });

    await page.keyboard.down('KeyD');
    await page.keyboard.down('ArrowUp');
    expect(await frame()).toMatchObject({ x: 1, y: -1 });
    await page.evaluate(() => dispatchEvent(new Event('blur')));
    expect(await frame(), 'after losing focus').toMatchObject({ x: 0, y: 0 });

    await page.getByLabel('Chat').pressSequentially('a s');
    expect(await frame(), 'while typing').toMatchObject({ x: 0, y: 0, held: false });
    expect(await page.getByLabel('Chat').inputValue()).toBe('a s');

    expect(await page.evaluate(() => controls.pointer.known)).toBe(false);
    // The canvas is 800 by 400, and 70 pixels down the page.
    await page.mouse.move(200, 170);
    await page.mouse.down();
    await page.mouse.down({ button: 'right' });
    expect(await frame()).toMatchObject({ held: true, other: true, aim: { x: 8, y: 4 } });
    await page.mouse.move(200, 5);
    await page.mouse.up();
    await page.mouse.up({ button: 'right' });
    expect(await frame(), 'released outside').toMatchObject({ held: false, other: false });

    await page.mouse.move(400, 45);
    expect(await frame(), 'beside the canvas').toMatchObject({ aim: { x: 16, y: -1 } });
    expect(await page.evaluate(() => controls.pointer.known)).toBe(true);

    await page.evaluate(() => {
      navigator.getGamepads = () => [null, { mapping: 'standard', buttons: [{ pressed: true }], axes: [0.5, 0, 0, 0] }];
    });
    expect(await frame()).toMatchObject({ x: 0.5, held: true });

    await page.evaluate(() => document.body.appendChild(document.createElement('dialog')).showModal());
    expect(await frame(), 'in a menu').toMatchObject({ x: 0, held: false });
    await page.evaluate(() => document.querySelector('dialog').close());
    expect(await frame(), 'the button that closed it').toMatchObject({ held: false });
    await page.evaluate(() => (navigator.getGamepads = () => [{ mapping: 'standard', buttons: [], axes: [0.5, 0] }]));
    expect(await frame(), 'once it is let go').toMatchObject({ x: 0.5 });
  });

  it('on an upright phone, turns the world and the stick with it', async () => {
    const { page, frame } = await openKit(PHONE);
    const screen = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) => screen.send('Input.dispatchTouchEvent', { type, touchPoints });
    expect(await page.getByText('Move').isVisible()).toBe(true);
    await touch('touchStart', { x: 100, y: 500 });
    await touch('touchMove', { x: 100, y: 400 });
    await expect.poll(frame).toMatchObject({ x: 1, y: 0, held: false });
    await touch('touchEnd');
    await page.getByRole('button', { name: 'Fire' }).tap();
    expect(await frame()).toMatchObject({ x: 0, held: true });
    expect(await page.locator('canvas').boundingBox()).toMatchObject({ width: 360, height: 720 });
  });

  it('without WebGL, keeps its colours after particles and a shape were drawn', async () => {
    const { page } = await openKit();
    await reloadWithoutWebgl(page);
    await page.waitForFunction(() => window.hud);
    const drawn = await page.evaluate(() => {
      for (let count = 0; count < 5; count++) frame();
      const pixel = document.querySelector('canvas').getContext('2d').getImageData(5, 5, 1, 1).data;
      return { webgl: stage.webgl, pixel: [...pixel] };
    });
    expect(drawn).toEqual({ webgl: false, pixel: [0x11, 0x22, 0x33, 255] });
  });

  it('keeps Escape from the page only while the view has something to cancel', async () => {
    const { page } = await openKit();
    await page.evaluate(() => {
      window.counts = { tools: 1, menus: 0 };
      controls.onEscape(() => counts.tools-- > 0);
      document.addEventListener('keydown', () => counts.menus++);
    });
    await page.keyboard.press('Escape');
    expect(await page.evaluate(() => counts)).toEqual({ tools: 0, menus: 0 });
    await page.keyboard.press('Escape');
    expect(await page.evaluate(() => counts.menus)).toBe(1);
  });

  it('keeps sprites by key, shows text as text, and leaves nothing behind', async () => {
    const { page } = await openKit();
    const [first, second, third] = await page.evaluate(() =>
      [0, 0, 100].map((offset) => {
        sprites.sync({ key: (entity) => entity + offset }, [7], () => {});
        return layer.children.map(({ uid }) => uid);
      }),
    );
    expect([second, third.length]).toEqual([first, 1]);
    expect(third).not.toEqual(first);

    await page.evaluate(() => hud.text('top').set('<b>Ada</b>'));
    expect(await page.getByText('<b>Ada</b>').isVisible()).toBe(true);
    await page.evaluate(() => stage.destroy());
    expect(await page.locator('body > div > *').count()).toBe(0);
  });
});
