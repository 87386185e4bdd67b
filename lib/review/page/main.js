// Keys and buttons, and what is drawn again after each.

const MAX_TABLE_BYTES = 50e6;
const undoable = []; // {event, state, label} as they were before each verdict
let isSaved = true;  // the verdicts are in a saved table, or there are no new ones
let redrawTimer;

function drawOverview() {
  const placed = events.filter(event => event.state !== REJECTED && timeOf(event) !== null);
  const shown = placed.filter(inRange), commonest = commonestClasses(shown);
  drawTimeline(shown, commonest);
  drawHours(shown, commonest, changeView);
  drawDays(placed, changeView);
}

function drawProgress() {
  const counts = [0, 0, 0];
  for (const event of events) counts[event.state]++;
  const [left, accepted, rejected] = counts.map(formatCount);
  byId('progress').textContent = `${accepted} accepted · ${rejected} rejected · ${left} to review`;
}

function drawClassChoices() {
  const options = () => classes.map((_, label) => new Option(className(label), label));
  byId('class').replaceChildren(new Option('All classes', -1), ...options());
  byId('class').value = view.label;
  byId('class-names').replaceChildren(...options().map(option => new Option(option.text)));
}

function changeView(changes) {
  Object.assign(view, changes);
  stop();
  chooseEvents();
  drawCards();
  byId('cards').scrollTop = 0;
  drawClassChoices();
  drawProgress();
  drawOverview();
}

// The overview waits for a pause, so that keys are answered at once however many events there are.
function noteVerdicts() {
  isSaved = false;
  say('');
  drawProgress();
  clearTimeout(redrawTimer);
  redrawTimer = setTimeout(() => {
    drawOverview();
    storeVerdicts();
  }, 500);
}

function judge(state, label = listed[cursor].detected) {
  const event = listed[cursor];
  undoable.push({event, state: event.state, label: event.label});
  Object.assign(event, {state, label});
  noteVerdicts();
  advance(1);
}

function undo() {
  if (!undoable.length) return;
  const {event, state, label} = undoable.pop();
  Object.assign(event, {state, label});
  noteVerdicts();
  moveTo(listed.includes(event) ? listed.indexOf(event) : cursor);
}

function askForClass() {
  byId('new-class').value = '';
  byId('relabel').showModal();
}

function save() {
  download('verdicts.tsv', verdictTable());
  storeVerdicts();
  isSaved = true;
  say('Saved verdicts.tsv among your downloads.');
}

async function load(file) {
  try {
    if (file.size > MAX_TABLE_BYTES) throw new Error('too large for a table of verdicts.');
    const bytes = new Uint8Array(await file.arrayBuffer());
    const rows = parseVerdicts(Array.from(bytes, byte => String.fromCharCode(byte)).join(''));
    const foreign = applyVerdicts(rows), wasSaved = isSaved;
    noteVerdicts();
    isSaved = wasSaved;
    changeView({});
    say(`Loaded ${counted(rows.length, 'row')}.` +
        (foreign ? ` ${formatCount(foreign)} fit no event here, and will be saved again.` : ''));
  } catch (error) {
    say(`${file.name}: ${error.message}`);
  }
}

const cardColumns = () => getComputedStyle(byId('cards')).gridTemplateColumns.split(' ').length;
const turnPage = pages => moveTo(pageStart() + pages * PAGE_SIZE);
const CARD_ACTIONS = {
  play: togglePlay, accept: () => judge(ACCEPTED), reject: () => judge(REJECTED), relabel: askForClass,
};
const CARD_KEYS = {
  ' ': togglePlay, a: CARD_ACTIONS.accept, r: CARD_ACTIONS.reject, l: askForClass,
  arrowright: () => advance(1), arrowleft: () => advance(-1),
  arrowdown: () => advance(cardColumns()), arrowup: () => advance(-cardColumns()),
  pagedown: () => turnPage(1), pageup: () => turnPage(-1),
  home: () => moveTo(0), end: () => moveTo(Infinity),
};

document.onkeydown = press => {
  if (byId('relabel').open || press.ctrlKey || press.metaKey || press.altKey) return;
  const key = press.key.toLowerCase();
  // A control that was reached with Tab keeps Space and the arrows.
  if (!/^[a-z]$/.test(key) && press.target.matches?.('button, select, input')) return;
  const action = {s: save, u: undo}[key] ?? (listed.length && CARD_KEYS[key]);
  if (!action) return;
  press.preventDefault();
  if (!press.repeat || !'ars'.includes(key)) action();
};

// A control that was used gives the keys back to the cards.
document.onclick = ({target, detail}) => detail && target.matches('button, [type=checkbox]') && target.blur();
document.onchange = ({target}) => target.matches('select') && target.blur();

byId('cards').onclick = ({target}) => {
  const card = target.closest('.card');
  if (!card) return;
  const action = CARD_ACTIONS[target.closest('.picture') ? 'play' : target.className];
  const position = pageStart() + [...card.parentNode.children].indexOf(card);
  if (position !== cursor) moveTo(position);
  action?.();
};
byId('relabel-form').onsubmit = submit => {
  const name = byId('new-class').value.trim();
  submit.preventDefault();
  byId('relabel').close();
  byId('new-class').blur();
  if (!name) return;
  judge(ACCEPTED, findClass(bytesOf(name)));
  drawClassChoices();
};
byId('file').onchange = ({target}) => load(target.files[0]).then(() => target.value = '');
byId('load').onclick = () => byId('file').click();
byId('save').onclick = save;
byId('save-totals').onclick = () => download('totals.tsv', totalsTable());
byId('previous').onclick = () => turnPage(-1);
byId('next').onclick = () => turnPage(1);
byId('unzoom').onclick = () => changeView({range: null});
byId('axis').onchange = ({target}) => changeView({byClock: target.value === 'clock', range: null});
byId('class').onchange = ({target}) => changeView({label: +target.value});
byId('state').onchange = byId('order').onchange = () => changeView({});
listenToTimeline(changeView);
window.onresize = matchMedia('(prefers-color-scheme: dark)').onchange = drawOverview;
window.onbeforeunload = leave => {
  if (!isSaved && !storeVerdicts()) leave.preventDefault();
};

function start() {
  const unclocked = events.filter(event => event.clock === null).length;
  if (data.title) document.title = byId('title').textContent = textOf(unescapeBytes(data.title));
  byId('summary').textContent =
    `${counted(events.length, 'event')} in ${counted(clips.length, 'recording')}` +
    (view.byClock && unclocked ? `; ${formatCount(unclocked)} without a clock time` : '');
  byId('axis').hidden = !view.byClock;
  if (events.every(event => event.confidence === null)) {
    byId('order').value = 'time';
    byId('order').hidden = true;
    if (events.length) say('To sort by confidence, use thresh-events -c.');
  }
  if (restoreVerdicts()) say('Restored the verdicts of your last visit.');
  changeView({});
}
start();
