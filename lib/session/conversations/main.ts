// A bundle of its own, so that a command lists conversations with no host. Starting one would resume every agent.
export { listConversations } from './listing';
