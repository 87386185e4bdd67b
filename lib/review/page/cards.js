// The events as cards, a page at a time, so that their count does not slow the browser.

const PAGE_SIZE = 24;
let listed = []; // the events that pass the filters, in order
let cursor = 0;  // the current one among them

const pageStart = () => cursor - cursor % PAGE_SIZE;
const currentCard = () => byId('cards').children[cursor % PAGE_SIZE];

function chooseEvents() {
  const state = byId('state').value, sign = byId('order').value === 'most' ? -1 : 1;
  const byTime = (a, b) => (timeOf(a) ?? Infinity) - (timeOf(b) ?? Infinity) || 0;
  const byConfidence = (a, b) => sign * ((a.confidence ?? 0) - (b.confidence ?? 0));
  listed = events.filter(event => (view.label < 0 || event.label === view.label) &&
                                  (!state || event.state === +state) && inRange(event));
  listed.sort(byId('order').value === 'time' ? byTime : byConfidence);
  cursor = 0;
}

function makePicture(event) {
  if (!event.shrink) {
    const why = canPlay(event) ? 'No spectrogram' : 'The recording was not found';
    return element('div', 'picture', element('div', 'absent', why));
  }
  const extent = element('div', 'extent');
  const percent = time => Math.min(100 * (time - excerptStart(event)) / event.seconds, 100);
  extent.style.left = `${percent(event.onset)}%`;
  extent.style.right = `${100 - percent(event.offset)}%`;
  return element('div', 'picture', drawPicture(event), extent);
}

function makeCard(event) {
  const isRelabelled = event.label !== event.detected;
  const title = (isRelabelled ? `${className(event.detected)} → ` : '') + className(event.label);
  const dot = element('span', 'dot');
  dot.style.background = classColour(event.label);
  const name = text => Object.assign(element('span', 'name', text), {title: text});
  const when = event.clock === null ? '' : clockText(event.clock);
  const button = (action, text) => element('button', action, text);
  const playButton = Object.assign(button('play', '▶'), {title: 'Play', disabled: !canPlay(event)});
  return element(
    'article', `card ${isRelabelled ? 'relabelled' : ['', 'accepted', 'rejected'][event.state]}`,
    makePicture(event),
    element('p', 'heading', dot, name(title), event.confidence?.toFixed(2) ?? ''),
    element('p', 'note', name(textOf(clips[event.clip])), `at ${event.onset.toFixed(1)} s`),
    element('p', 'note', name(when), `for ${(event.offset - event.onset).toFixed(1)} s`),
    element('p', 'actions', playButton, button('accept', 'Accept'), button('reject', 'Reject'),
            button('relabel', 'Relabel')));
}

function drawCards() {
  const cards = listed.slice(pageStart(), pageStart() + PAGE_SIZE).map(makeCard);
  cards[cursor % PAGE_SIZE]?.classList.add('current');
  byId('cards').replaceChildren(...cards);
  if (!cards.length) byId('cards').append(element('p', 'note', 'No events.'));
  byId('position').textContent =
    listed.length ? `${formatCount(cursor + 1)} of ${formatCount(listed.length)}` : '';
  byId('previous').disabled = pageStart() === 0;
  byId('next').disabled = pageStart() + PAGE_SIZE >= listed.length;
}

function moveTo(position) {
  stop();
  cursor = Math.max(Math.min(position, listed.length - 1), 0);
  drawCards();
  currentCard().scrollIntoView({block: 'nearest'});
}

function togglePlay() {
  if (playing?.event === listed[cursor]) stop();
  else play(listed[cursor], currentCard().firstChild);
}

// Moves on, and plays what it comes to if the reviewer wants that.
function advance(steps) {
  const before = cursor;
  moveTo(cursor + steps);
  if (cursor !== before && byId('autoplay').checked) togglePlay();
}
