// What a chat line passes through: the rate limit, a studio's filter, the game's rule, and the choice of team.
import { RulesFault, type Simulation } from '#core/sim';
import { encodeControl } from '#core/wire';
import type { ChatRequest, GameInstanceConfig, RoomCounters } from './contract.js';
import type { Participant, Roster } from './roster.js';

const refuse = ({ connection }: Participant, why: string): void =>
  connection?.tell({ type: 'refused', message: `That line was not sent: ${why}.` });

/** Control characters would act on a terminal that shows the line. */
const oneLine = (text: string): string => text.replace(/\p{Cc}+/gu, ' ').trim();

export class Chat {
  constructor(
    private readonly config: Pick<GameInstanceConfig, 'screenChat' | 'warn'>,
    private readonly simulation: Simulation,
    private readonly roster: Roster,
    private readonly counters: RoomCounters,
  ) {}

  receive(sender: Participant, typed: string, toTeam: boolean, nowMs: number): void {
    const { member, chatLines, chatBytes } = sender;
    const text = oneLine(typed);
    if (!chatLines.take(nowMs) || !chatBytes.take(nowMs, encodeLine(sender, text, toTeam).length)) {
      this.counters.dropped.flood++;
      return refuse(sender, 'wait a moment between messages');
    }
    if (!this.simulation.layout.chat) return refuse(sender, 'this game has no chat');
    if (toTeam && member.team === 0) return refuse(sender, 'you are not on a team');
    if (text === '') return;
    const request = { memberId: member.id, text, team: toTeam ? member.team : undefined };
    if (this.config.screenChat) this.config.screenChat(request);
    else this.deliver(request);
  }

  /** A line with no text was filtered out. */
  deliver({ memberId, text: screened, team }: ChatRequest): void {
    const sender = this.roster.get(memberId);
    if (!sender) return;
    const text = oneLine(screened);
    const verdict = text !== '' && this.askRules(sender.member.player, text);
    if (!verdict) return refuse(sender, 'it is not allowed here');
    const message = encodeLine(sender, text, team !== undefined);
    for (const { member, connection } of this.roster.all()) {
      if ((team ?? member.team) === member.team && (verdict.to?.includes(member.player) ?? true))
        connection?.tell(message);
    }
  }

  private askRules(player: number, text: string): ReturnType<Simulation['chat']> {
    try {
      const verdict = this.simulation.chat(player, text);
      // Before the start the world has nobody in it, so an audience that is looked up there is always empty.
      return verdict && verdict.to?.length === 0 && this.simulation.state.tick === 0 ? {} : verdict;
    } catch (error) {
      if (!(error instanceof RulesFault)) throw error;
      this.config.warn('The chat rule threw, and the line was dropped', error.cause);
      return false;
    }
  }
}

const encodeLine = ({ member: { player, name } }: Participant, text: string, toTeam: boolean): Uint8Array =>
  encodeControl({ type: 'chat', line: { player, name, text, team: toTeam || undefined } });
