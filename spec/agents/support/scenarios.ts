import { IS_WHOLE_RUN } from './extent';
import { lifeScenarios } from './life-scenarios';
import { customScenarios, promptScenarios } from './prompt-scenarios';
import { permissionScenarios, planModeScenarios } from './request-scenarios';
import { turnScenarios } from './turn-scenarios';

/** In the order in which one agent plays them. */
export const ALL_SCENARIOS = [
  ...turnScenarios,
  ...promptScenarios,
  ...permissionScenarios,
  ...planModeScenarios,
  ...lifeScenarios,
];

export const SCENARIOS = ALL_SCENARIOS.filter(({ core }) => core || IS_WHOLE_RUN);

export const CUSTOMISED_SCENARIOS = [...customScenarios, ...SCENARIOS];
