/** Beyond this the eye gains little, and a phone pays for every pixel. */
export const MAX_PIXEL_RATIO = 2;
/** A painted texture is sharp when the stage is up to this many pixels high. */
export const PAINT_HEIGHT_PIXELS = 1080;
/** Effects advance by no more than this in a frame, so that a tab which comes back does not jump. */
export const MAX_FRAME_SECONDS = 0.1;
/** Alive at once in one `Particles`; more are not made. */
export const MAX_PARTICLES = 600;
/** Tones sounding at once; more are not played. */
export const MAX_VOICES = 32;
/** The same sound twice within this time is only louder, so it plays once. */
export const MIN_REPEAT_SECONDS = 0.035;
/** A worn gamepad stick rests up to this far from its centre. */
export const STICK_DEAD_ZONE = 0.2;
/** Smaller text cannot be read on a phone. */
export const MIN_TEXT_PIXELS = 12;
