import { Command } from 'commander';

await new Command('roomkeep').description('A lobby and room server for real-time multiplayer games').parseAsync();
