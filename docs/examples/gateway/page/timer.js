// A hidden tab's timers may fire only once a minute, which would let its leases expire.  A worker's keep time.

self.onmessage = ({ data: { id, milliseconds } }) => setTimeout(() => self.postMessage(id), milliseconds);
