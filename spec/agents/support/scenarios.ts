import { lifeScenarios } from './life-scenarios';
import { customScenarios, promptScenarios } from './prompt-scenarios';
import { permissionScenarios, planModeScenarios } from './request-scenarios';
import { turnScenarios } from './turn-scenarios';

/** In the order in which one agent plays them. */
export const SCENARIOS = [
  ...turnScenarios,
  ...promptScenarios,
  ...permissionScenarios,
  ...planModeScenarios,
  ...lifeScenarios,
];

export const CUSTOMISED_SCENARIOS = [...customScenarios, ...SCENARIOS];

export const CUSTOMISED_CORE = [...customScenarios, ...SCENARIOS.filter(({ core }) => core)];
