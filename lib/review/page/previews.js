// Spectrograms and the player. Both are decoded only for the events on screen; see previews.h.

const pictures = byId('pictures').textContent;
const pictureLength = shrink => shrink && data.columns * data.rows / shrink ** 2 / 2 * 4 / 3;
const pictureStarts = new Uint32Array(events.length + 1);
events.forEach(({shrink}, i) => pictureStarts[i + 1] = pictureStarts[i] + pictureLength(shrink));

// Black through purple and orange to pale yellow.
const PALETTE = ['00000a', '0b0924', '20114b', '3b0f70', '57157e', '721f81', '8c2981', 'a8327d',
                 'c43c75', 'de4968', 'f1605d', 'fa7f5e', 'fe9f6d', 'febf84', 'fddea0', 'fcfdbf']
  .map(hex => [...hex.match(/../g).map(pair => parseInt(pair, 16)), 255]);

const excerptStart = event => Math.max(event.onset - data.context, 0);
const excerptSeconds = event => event.seconds ||
  Math.min(event.offset, event.onset + data.maxLength) + data.context - excerptStart(event);

function drawPicture(event) {
  const canvas = element('canvas');
  const columns = canvas.width = data.columns / event.shrink;
  const rows = canvas.height = data.rows / event.shrink;
  const bytes = atob(pictures.slice(pictureStarts[event.index], pictureStarts[event.index + 1]));
  const image = new ImageData(columns, rows);
  for (let cell = 0; cell < columns * rows; cell++) {
    const level = bytes.charCodeAt(cell >> 1) >> (cell % 2 ? 0 : 4) & 15;
    image.data.set(PALETTE[level], 4 * ((rows - 1 - cell % rows) * columns + Math.floor(cell / rows)));
  }
  canvas.getContext('2d').putImageData(image, 0, 0);
  return canvas;
}

function waveOfMuLaw(bytes) {
  const samples = Int16Array.from(bytes, byte => {
    const level = (byte.charCodeAt(0) - 128) / 127;
    return Math.sign(level) * (256 ** Math.abs(level) - 1) * 100;
  });
  const words = (...values) => Uint32Array.from(values);
  const pcmMono = Uint16Array.of(1, 1), twoBytesOf16Bits = Uint16Array.of(2, 16);
  return new Blob(['RIFF', words(36 + samples.byteLength), 'WAVEfmt ', words(16), pcmMono,
                   words(data.rate, 2 * data.rate), twoBytesOf16Bits,
                   'data', words(samples.byteLength), samples], {type: 'audio/wav'});
}

const audio = new Audio();
const playhead = element('div', 'playhead');
let playing = null; // {event, start}, where `start` is the excerpt's time in the audio

const canPlay = event => Boolean(data.links[event.clip]);

function stop() {
  audio.pause();
  playhead.remove();
  playing = null;
}

function followPlayback() {
  if (!playing) return;
  const share = (audio.currentTime - playing.start) / excerptSeconds(playing.event);
  playhead.style.left = `${100 * Math.max(share, 0)}%`;
  if (share >= 1 || audio.ended) stop();
}
setInterval(followPlayback, 30);

// Plays the event's own sound if the page holds it, and else that part of the recording.
function play(event, picture) {
  stop();
  if (!canPlay(event)) return;
  const sound = byId(`sound-${event.index}`);
  URL.revokeObjectURL(audio.src);
  playing = {event, start: sound ? 0 : excerptStart(event)};
  audio.src = sound ? URL.createObjectURL(waveOfMuLaw(atob(sound.textContent)))
                    : `${data.links[event.clip]}#t=${playing.start.toFixed(3)}`;
  picture.append(playhead);
  audio.play().catch(error => {
    if (error.name !== 'NotSupportedError') return;
    stop();
    say(`Cannot play ${textOf(clips[event.clip])}: it has moved, or this browser lacks its format.`);
  });
}
