import { lifeScenarios } from './life-scenarios';
import { permissionScenarios, planModeScenarios } from './request-scenarios';
import { turnScenarios } from './turn-scenarios';

/** In the order in which one agent plays them. */
export const SCENARIOS = [...turnScenarios, ...permissionScenarios, ...planModeScenarios, ...lifeScenarios];
