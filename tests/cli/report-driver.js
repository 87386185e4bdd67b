// Put after a report page, with a function steps(), by events-report.bats. It acts as a reviewer
// would, and logs what steps() printed as one percent-encoded line.
const printed = [];
const print = (...values) => printed.push(values.join(' ') + '\n');
const find = selector => document.querySelector(selector);
const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
const pause = milliseconds => new Promise(done => setTimeout(done, milliseconds));

async function until(isDone) {
  while (!isDone()) await pause(10);
}

function press(...keys) {
  for (const key of keys) document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
}

function relabelAs(name) {
  press('l');
  find('#new-class').value = name;
  find('#relabel-form').requestSubmit();
}

function dragTimeline(fromShare, toShare) {
  const canvas = find('#timeline'), {left, top, width} = canvas.getBoundingClientRect();
  for (const [type, share] of [['pointerdown', fromShare], ['pointerup', toShare]])
    canvas.dispatchEvent(new PointerEvent(type, {clientX: left + share * width, clientY: top + 5}));
}

// The last blob that the page made: a download, or a sound.
let lastBlob;
const createUrl = URL.createObjectURL;
URL.createObjectURL = blob => createUrl(lastBlob = blob);
HTMLAnchorElement.prototype.click = () => {};
const printBlob = async () => printed.push(new Uint8Array(await lastBlob.arrayBuffer()));

async function loadFile(blob) {
  const transfer = new DataTransfer();
  transfer.items.add(new File([blob], 'verdicts.tsv'));
  find('#message').textContent = '';
  find('#file').files = transfer.files;
  find('#file').dispatchEvent(new Event('change'));
  await until(() => find('#message').textContent);
}

window.onerror = message => print('error:', message);
window.onload = async () => {
  await steps().catch(error => print('error:', error.stack));
  const bytes = printed.flatMap(part => [...(part.buffer ? part : new TextEncoder().encode(part))]);
  console.log(`printed:${bytes.map(byte => '%' + byte.toString(16).padStart(2, '0')).join('')}`);
};
