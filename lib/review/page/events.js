// The events, their verdicts, and which of them are in view. page.c joins these files into one
// script. Names are strings of bytes, so that a saved table spells them as the event list did.
'use strict';

const UNREVIEWED = 0, ACCEPTED = 1, REJECTED = 2;
const HOUR = 3600, DAY = 86400;
const COLOURS = ['#3b7dd8', '#e8792b', '#2f9e63', '#d9485f', '#8e62c9', '#1aa3b0', '#c9a012',
                 '#d065b5', '#8c6d52', '#76839a'];

const byId = id => document.getElementById(id);
const byteOfHex = (_, hex) => String.fromCharCode(parseInt(hex, 16));
const unescapeBytes = escaped => escaped.replace(/%(..)/g, byteOfHex);
const toArray = bytes => Uint8Array.from(bytes, byte => byte.charCodeAt(0));
const textOf = bytes => new TextDecoder().decode(toArray(bytes));
const bytesOf = text => String.fromCharCode(...new TextEncoder().encode(text));
const formatCount = new Intl.NumberFormat('en').format;
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
const isoTime = seconds => new Date(Math.round(seconds * 1000)).toISOString().slice(0, -1);
const clockText = seconds => isoTime(seconds).slice(0, 19).replace('T', ' ');

function element(tag, className = '', ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function say(text) {
  byId('message').textContent = text;
}

const data = JSON.parse(byId('data').textContent);
const clips = data.clips.map(unescapeBytes);
const classes = data.classes.map(unescapeBytes);
const className = label => textOf(classes[label]);
const classColour = label => COLOURS[label % COLOURS.length];

// `detected` is the class in the list, and `label` the one after any relabelling.
const events = data.events.map(
  ([clip, label, state, shrink, onset, offset, clock, confidence, seconds], index) =>
    ({index, clip, detected: label, label, state, shrink, onset, offset, clock, confidence, seconds}));
data.events = null;

// Where each recording starts when they lie end to end, each as long as its events reach.
const clipStarts = new Float64Array(clips.length + 1);
for (const {clip, offset} of events)
  clipStarts[clip + 1] = Math.max(clipStarts[clip + 1], Math.ceil(offset + 0.001));
for (let clip = 0; clip < clips.length; clip++) clipStarts[clip + 1] += clipStarts[clip];

// `range` is [from, to] on the time axis, or null for everything; `label` is -1 for all classes.
const view = {byClock: events.some(event => event.clock !== null), range: null, label: -1};

// Null for an event that has no place on the clock.
const timeOf = event => view.byClock ? event.clock : clipStarts[event.clip] + event.onset;

function inRange(event) {
  if (!view.range) return true;
  const time = timeOf(event);
  return time !== null && time < view.range[1] &&
    (time >= view.range[0] || time + event.offset - event.onset > view.range[0]);
}

function findClass(name) {
  const fold = bytes => textOf(bytes).toLowerCase().replaceAll(' ', '_');
  let label = classes.indexOf(name);
  if (label < 0) label = classes.findIndex(known => fold(known) === fold(name));
  return label < 0 ? classes.push(name) - 1 : label;
}
