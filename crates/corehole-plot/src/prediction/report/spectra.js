// Vectors, and the spectra of parts. A part is what one click selects, usually one atom.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const radians = (degrees) => (degrees * Math.PI) / 180;

function fromAngles(polar, azimuth) {
  const flat = Math.sin(polar);
  return [flat * Math.cos(azimuth), flat * Math.sin(azimuth), Math.cos(polar)];
}

/** The polar angle and the azimuth, in whole degrees. */
function toAngles([x, y, z]) {
  const angles = [Math.atan2(Math.hypot(x, y), z), Math.atan2(y, x)];
  return angles.map((angle) => Math.round((angle * 180) / Math.PI + 360) % 360);
}

/** The summed curves of some parts: xx, yy, zz, xy, xz and yz, or one without a tensor. */
function sumCurves(parts) {
  const sums = parts[0].curves.map((curve) => new Float64Array(curve.length));
  for (const { curves, unit } of parts) {
    curves.forEach((curve, index) => curve.forEach((value, bin) => (sums[index][bin] += unit * value)));
  }
  return sums;
}

/** n·T·n in one bin, or the average over orientations if there is no direction n. */
function intensity(curves, bin, direction) {
  if (curves.length === 1) return curves[0][bin];
  const [xx, yy, zz, xy, xz, yz] = curves.map((curve) => curve[bin]);
  if (!direction) return (xx + yy + zz) / 3;
  const [x, y, z] = direction;
  return x * x * xx + y * y * yy + z * z * zz + 2 * (x * y * xy + x * z * xz + y * z * yz);
}

function spectrum(curves, direction) {
  return Array.from(curves[0], (_, bin) => intensity(curves, bin, direction));
}

/** The most that any direction gives, near enough to fix an axis while the direction moves. */
function highestIntensity(curves) {
  let highest = 0;
  for (let polar = 0; polar <= 90; polar += 15) {
    for (let azimuth = 0; azimuth < 360; azimuth += 15) {
      highest = Math.max(highest, ...spectrum(curves, fromAngles(radians(polar), radians(azimuth))));
    }
  }
  return highest;
}
