import type { WorldState } from '#core/sim';

const NOBODY: readonly number[] = [];

/** Notices who has become one viewer's teammate or stopped being one, since what that viewer is sent of them changes. */
export class TeamWatch {
  private readonly wasTeammate: boolean[];

  constructor(
    private readonly state: WorldState,
    private readonly viewer: number,
  ) {
    this.wasTeammate = Array.from(state.presence, (_, player) => state.areTeammates(viewer, player));
  }

  /** The players for whom that has changed since the last call. */
  takeChanges(): readonly number[] {
    const { state, viewer, wasTeammate } = this;
    let changed = NOBODY;
    for (let player = 1; player < wasTeammate.length; player++) {
      if (player === viewer || wasTeammate[player] === state.areTeammates(viewer, player)) continue;
      wasTeammate[player] = !wasTeammate[player];
      changed = [...changed, player];
    }
    return changed;
  }
}
