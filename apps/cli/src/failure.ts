/** Something that the user can put right. The command prints its message alone, and exits with 1. */
export class Failure extends Error {
  override readonly name = 'Failure';
}
