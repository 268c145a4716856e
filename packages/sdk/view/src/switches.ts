/** Named buttons, which change at any moment and are read once a frame. A tap between two frames is not lost. */
export class Switches {
  private readonly down = new Set<string>();
  private pressedSinceFrame = new Set<string>();
  private pressedInFrame = new Set<string>();

  set(name: string, down: boolean): void {
    if (!down) this.down.delete(name);
    else if (!this.down.has(name)) {
      this.down.add(name);
      this.pressedSinceFrame.add(name);
    }
  }

  releaseAll(): void {
    this.down.clear();
  }

  nextFrame(): void {
    [this.pressedInFrame, this.pressedSinceFrame] = [this.pressedSinceFrame, this.pressedInFrame];
    this.pressedSinceFrame.clear();
  }

  /** It went down between the last frame and this one. */
  pressed(name: string): boolean {
    return this.pressedInFrame.has(name);
  }

  held(name: string): boolean {
    return this.down.has(name) || this.pressed(name);
  }
}
