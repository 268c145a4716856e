/** Its commands share a seat with those of whoever it plays for, and must not be taken for theirs. */
export default ({ command, random }) =>
  () =>
    random() < 0.2 && command('point');
