// The web app as `roomkeep dev` serves it. Nothing in this folder is in the bundle that `roomkeep serve` sends.
import { Fragment, render, type VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { App } from '../App.js';
import { steerByGamepad } from '../shell/gamepad.js';
import { currentPath } from '../shell/router.js';
import { Problems } from './Problems.js';
import { follow, useDevServer } from './server.js';
import { Tools } from './Tools.js';

function DevApp(): VNode {
  const { status, connection, online } = useDevServer();
  // Outside a room, a new version starts the app afresh, for the game's new title and options.
  const shown = useRef(0);
  if (!currentPath().startsWith('/rooms/')) shown.current = status?.revision ?? 0;
  return (
    <>
      <Fragment key={shown.current}>{status && <App />}</Fragment>
      {status && connection && <Tools connection={connection} bots={status.bots[connection.seat.room.id] ?? 0} />}
      <Problems problems={status?.problems ?? []} online={online} />
    </>
  );
}

follow();
render(<DevApp />, document.body);
steerByGamepad();
