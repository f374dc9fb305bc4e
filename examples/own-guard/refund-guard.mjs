/** @type {import('sallyport/guards').GuardModule} */
export default {
  cost: 'pure',
  judge({ args }) {
    const { amount, paid, currency } = args;
    if (typeof currency !== 'string') return { block: 'a refund needs a currency' };
    if (currency !== currency.toUpperCase()) return { mutate: { ...args, currency: currency.toUpperCase() } };
    if (typeof amount !== 'number' || typeof paid !== 'number') return { block: 'a refund needs amounts' };
    if (amount > paid) return { block: `${amount} is more than the ${paid} that was paid` };
    return amount === paid ? { ask: 'this is a full refund' } : 'allow';
  },
};
