import type { VNode } from 'preact';
import { muted, toggleMute } from '../shell/sound.js';
import { useObserved } from '../shell/storage.js';
import { IconButton } from '../ui/Icon.js';

export function MuteButton(): VNode {
  const silent = useObserved(muted);
  return <IconButton icon={silent ? 'muted' : 'sound'} label={silent ? 'Unmute' : 'Mute'} onClick={toggleMute} />;
}
