import { render } from 'preact';
import { App } from './App.js';
import { steerByGamepad } from './shell/gamepad.js';

render(<App />, document.body);
steerByGamepad();
