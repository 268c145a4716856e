// Players' bags, in PostgreSQL. PGlite runs it inside this process; the same SQL works on a server.
import { PGlite } from '@electric-sql/pglite';
import type { Report } from 'roomkeep/server';
import { KINDS } from '../rules.js';

const TABLES = `
  CREATE TABLE IF NOT EXISTS items (identity text, kind text, count integer NOT NULL CHECK (count >= 0), PRIMARY KEY (identity, kind));
  CREATE TABLE IF NOT EXISTS reports (id text PRIMARY KEY);
`;

export class Inventories {
  private constructor(private readonly database: PGlite) {}

  /** Without a folder it is kept in memory. */
  static async open(folder?: string): Promise<Inventories> {
    const database = await PGlite.create(folder);
    await database.exec(TABLES);
    return new Inventories(database);
  }

  async bagOf(identity: string): Promise<Record<string, number>> {
    const { rows } = await this.database.query<{ kind: string; count: number }>(
      'SELECT kind, count FROM items WHERE identity = $1',
      [identity],
    );
    return Object.fromEntries(rows.map(({ kind, count }) => [kind, count]));
  }

  /** A report may come twice. Its id is noted in the same transaction as its change, so it counts once. */
  async record({ id, identity, values }: Report): Promise<void> {
    const item = [identity, KINDS[values.kind as number]];
    await this.database.transaction(async (transaction) => {
      const noted = await transaction.query('INSERT INTO reports VALUES ($1) ON CONFLICT DO NOTHING', [id]);
      if (noted.affectedRows === 0) return;
      await transaction.query('INSERT INTO items VALUES ($1, $2, 0) ON CONFLICT DO NOTHING', item);
      await transaction.query('UPDATE items SET count = count + $3 WHERE identity = $1 AND kind = $2', [
        ...item,
        values.by,
      ]);
    });
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
