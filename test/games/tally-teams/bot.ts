/** It takes its turns and gives no command, since a count would be taken for that of whoever it plays for. */
export default () => () => {};
