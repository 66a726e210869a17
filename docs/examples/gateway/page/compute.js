// What a job does in the browser.  This one draws a tile of a fractal; pass your own with --compute.

/**
 * @typedef {object} Job
 * @property {*} payload As submitted.  An integer too large for a Number is a BigInt.
 * @property {*} checkpoint What an earlier holder of the job saved, or null.  It is a stranger's word.
 * @property {*} inputs The results of the jobs that it depends on, or null.
 * @property {function(number, function(): {checkpoint: *, preview: ?ImageData}=): void} report Takes the
 *     progress, from 0 to 1, and a function that is called only when its answer is needed.  Call it often.
 */

/**
 * @typedef {object} Tile
 * @property {number} x The real part at its top left corner.
 * @property {number} y The imaginary part there.
 * @property {number} step The width of a pixel.
 * @property {number} size Its width and height, in pixels.
 * @property {number} samples How many points are averaged along each side of a pixel.
 * @property {number} iterations The most steps for a point.
 * @property {number} hue Where its colours begin, from 0 to 1.
 * @property {number[]} [julia] The constant of a Julia set.  Without one it is the Mandelbrot set.
 */

const ESCAPE = 256;
const PALETTE = Array.from({ length: 1024 }, (_, index) =>
  [0, 0.1, 0.2].map(phase => 127.5 + 127.5 * Math.cos(2 * Math.PI * (index / 1024 + phase))));

/**
 * Does one job.  An exception fails it, and one with `permanent` set blames the job's input.
 * @param {Job} job The job.
 * @returns {string} Its result, which may be any JSON value, or a promise of one: here RGB bytes in base64.
 */
export function compute({ payload: tile, checkpoint, report }) {
  if (!tile || !["x", "y", "step", "size", "samples", "iterations", "hue"].every(key => key in Object(tile))) {
    throw Object.assign(new Error("the payload is not a tile"), { permanent: true });
  }
  const rowBytes = 3 * tile.size;
  const pixels = new Uint8ClampedArray(rowBytes * tile.size);
  for (let row = resume(pixels, checkpoint, rowBytes); row < tile.size; row++) {
    for (let column = 0; column < tile.size; column++) {
      pixels.set(colourOfPixel(tile, column, row), row * rowBytes + 3 * column);
    }
    const done = pixels.subarray(0, (row + 1) * rowBytes);
    report((row + 1) / tile.size, () => ({ checkpoint: encode(done), preview: image(done, tile.size) }));
  }
  return encode(pixels);
}

/**
 * Takes over the rows of a checkpoint, if it is one.
 * @param {Uint8ClampedArray} pixels Where they go.
 * @param {*} checkpoint What was saved.
 * @param {number} rowBytes The length of a row.
 * @returns {number} The first row that is still to do.
 */
function resume(pixels, checkpoint, rowBytes) {
  try {
    const saved = Uint8Array.from(atob(checkpoint || ""), character => character.charCodeAt(0));
    pixels.set(saved);
    return Math.floor(saved.length / rowBytes);
  } catch {
    return 0;
  }
}

/**
 * @param {Tile} tile The tile.
 * @param {number} column From the left.
 * @param {number} row From the top.
 * @returns {number[]} Red, green and blue, as the mean of the pixel's samples.
 */
function colourOfPixel(tile, column, row) {
  const { samples, step } = tile;
  const sum = [0, 0, 0];
  for (let sample = 0; sample < samples ** 2; sample++) {
    const steps = escapeTime(tile, tile.x + step * (column + (sample % samples) / samples),
      tile.y - step * (row + Math.floor(sample / samples) / samples));
    if (steps < tile.iterations) {
      const colour = PALETTE[Math.floor((tile.hue + Math.sqrt(steps) / 9) * PALETTE.length) % PALETTE.length];
      colour.forEach((part, index) => (sum[index] += part));
    }
  }
  return sum.map(part => part / samples ** 2);
}

/**
 * @param {Tile} tile The tile.
 * @param {number} x A point's real part.
 * @param {number} y Its imaginary part.
 * @returns {number} The steps that it takes to escape, with a fraction so that colours do not band.
 */
function escapeTime({ julia, iterations }, x, y) {
  const [cx, cy] = julia || [x, y];
  for (let steps = 0; steps < iterations; steps++) {
    const xx = x * x;
    const yy = y * y;
    if (xx + yy > ESCAPE) {
      return Math.max(0, steps + 1 - Math.log2(Math.log2(xx + yy)));
    }
    y = 2 * x * y + cy;
    x = xx - yy + cx;
  }
  return iterations;
}

/**
 * @param {Uint8ClampedArray} bytes Any bytes.
 * @returns {string} The same in base64.
 */
function encode(bytes) {
  return btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(""));
}

/**
 * @param {Uint8ClampedArray} pixels The top rows of a tile.
 * @param {number} size Its width.
 * @returns {ImageData} The tile, transparent below those rows.
 */
function image(pixels, size) {
  const picture = new ImageData(size, size);
  for (let pixel = 0; 3 * pixel < pixels.length; pixel++) {
    picture.data.set(pixels.subarray(3 * pixel, 3 * pixel + 3), 4 * pixel);
    picture.data[4 * pixel + 3] = 255;
  }
  return picture;
}
